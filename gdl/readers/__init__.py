"""Files and Python objects to data sets."""
