"""Prepares a mode's constraints, solves on a working set, and checks every answer."""
