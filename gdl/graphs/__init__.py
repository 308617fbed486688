"""Graphs, their feature columns, labels and splits."""
