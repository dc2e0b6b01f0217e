"""Named constants that the entries, outputs and modes of a model share."""
