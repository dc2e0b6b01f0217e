"""Fits and sets that allow for a few of the user's rows being wrong in any way."""
