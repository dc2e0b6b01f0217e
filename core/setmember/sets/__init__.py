"""Queries on the set of all Θ that fit."""
