"""Estimation as the samples arrive."""
