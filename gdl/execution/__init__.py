"""Streaming, resuming and clusters."""
