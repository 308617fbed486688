"""The gdlc command."""
