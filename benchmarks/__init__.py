"""Benchmarks for asv. It ignores the folders here, which hold scripts and no __init__.py."""
