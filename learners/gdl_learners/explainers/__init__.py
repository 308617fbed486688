"""Explainers of GNNs. They work on receptive fields, in batches."""
