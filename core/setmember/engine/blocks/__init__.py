"""Blocks: the independent parts of a problem, each with its coordinates and its constraints."""
