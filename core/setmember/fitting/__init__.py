"""Fits of whole problems: every mode, and the tests on fresh data."""
