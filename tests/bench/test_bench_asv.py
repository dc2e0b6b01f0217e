"""The classes that a plugin hands to asv, called as asv calls them."""

import math
from pathlib import Path

import pytest
from bench_plugins import liar

import setmember as sm
from setmember.bench import family_case
from setmember.bench.asv import benchmarks

TIMED, JUDGED = family_case("stable", n=50), family_case("inconsistent", n=50)


def test_a_wrong_backend_is_a_tracked_failure_without_a_time_and_an_absent_one_is_skipped(register):
    register(sm.Backend.from_qp("liar", liar))
    Cost, Accuracy = benchmarks(["daqp", "liar", "absent"], timed=[TIMED], judged=[JUDGED])
    verdicts = Accuracy().setup_cache()

    def tracked(measure, backend, case):
        benchmark = Accuracy()
        benchmark.setup(verdicts, backend, case.name)
        return getattr(benchmark, f"track_{measure}")()

    for case in (TIMED, JUDGED):
        assert [tracked("failure", backend, case) for backend in ("daqp", "liar")] == [0, 1]
    assert math.isnan(tracked("failure", "absent", TIMED))
    assert tracked("distance", "daqp", TIMED) == 1e-6
    Cost().setup("daqp", TIMED.name)
    for backend in ("liar", "absent"):
        with pytest.raises(NotImplementedError):
            Cost().setup(backend, TIMED.name)


def test_the_manual_shows_the_example_as_it_is():
    root = Path(__file__).parents[2]
    example = root / "examples" / "setmember-piqp" / "benchmarks" / "backends.py"
    assert example.read_text("utf-8") in (root / "docs" / "benchmarking.md").read_text("utf-8")
