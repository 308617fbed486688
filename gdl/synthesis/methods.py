"""The names of the learning methods, apart so that the command line can list them without importing one."""

METHODS = ("scorecard", "top-down", "bottom-up")
