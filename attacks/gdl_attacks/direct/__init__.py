"""`gdl-search`: the attack on a GDL model itself."""
