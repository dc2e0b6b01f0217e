"""Controllers that are proved to work for every member of a set."""
