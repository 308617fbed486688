"""Tables as people save them: from a file or a data frame to named, typed columns."""
