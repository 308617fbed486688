"""The attacks on a GNN. Each takes a `Case` and returns the far ends of the edges that it adds, in order."""
