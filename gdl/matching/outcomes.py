"""What a search can find out about one program and one item."""

NO, YES, UNKNOWN = 0, 1, 2
"""UNKNOWN means that the search reached its work limit."""

PENDING = 3
"""Not settled yet. It never leaves the matcher."""

DEFAULT_WORK_LIMIT = 50_000_000
"""Steps for one program on one item."""

NODES_PER_LIMIT = 10_000
"""An item that is a whole graph gets the limit once for every so many of its nodes."""
