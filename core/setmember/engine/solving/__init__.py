"""Solvers, and their sessions on a block's working set."""
