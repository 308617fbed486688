"""Learning models from labelled graphs."""
