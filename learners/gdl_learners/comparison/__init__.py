"""GDL beside GNNs and their explainers, on the same items and by the same measures."""
