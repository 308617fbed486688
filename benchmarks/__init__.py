"""One command for each table in the docs."""
