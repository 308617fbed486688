"""From files, names and Python objects to data sets. `load` chooses the reader."""
