"""What every layer runs on: kernels, threads, progress and files."""
