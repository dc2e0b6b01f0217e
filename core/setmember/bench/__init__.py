"""Compares backends on seeded cases, each trial in a process that can be killed."""

from setmember.bench.cases import Case, Instance, Suite, Variant
from setmember.bench.families import family_case
from setmember.bench.programs import export, write_program
from setmember.bench.reporting.comparison import compare
from setmember.bench.results import read_results
from setmember.bench.running.runner import run

__all__ = [
    "Case",
    "Instance",
    "Suite",
    "Variant",
    "compare",
    "export",
    "family_case",
    "read_results",
    "run",
    "write_program",
]
