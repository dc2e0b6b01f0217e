"""Coordinates for Θ: whitening, rank, and the magnitude on which rounding is allowed for."""
