"""Estimation from readings that are the state plus bounded noise. docs/model.md derives it."""
