"""Programs to plans, and plans through kernels."""
