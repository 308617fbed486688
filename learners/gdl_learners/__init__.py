"""GNNs and their explainers, beside GDL."""
