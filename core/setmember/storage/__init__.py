"""Saving what was built, for later or for other programs."""
