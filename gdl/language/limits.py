"""How large GDL text may be. Each limit lies far above what any learning method writes."""

MAX_FILE_BYTES = 64 * 2**20
MAX_LINE_LENGTH = 1_000_000
MAX_PROGRAMS = 100_000
MAX_VARIABLES = 2_000
"""In one program, with every repeated variable counted in full."""
MAX_EDGES = 20_000
MAX_NUMBER_LENGTH = 400
MAX_ERRORS = 100
"""How many errors of each stage one run reports."""
