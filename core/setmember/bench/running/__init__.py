"""Plans the trials of a run, and performs each in a process that can be killed."""
