"""Bands for the next steps, their test on fresh data, and the alarm built on them."""
