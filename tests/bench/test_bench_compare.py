"""`setmember compare`, on made-up runs with as much noise as real ones."""

import numpy as np
import pytest
from click.testing import CliRunner
from made_up import row, saved

from setmember.cli import main


def measured(seed, factor=1.0, pace=1.0, busy=1.0, **fields):
    noise = np.random.default_rng(seed).lognormal(0, 0.08, 13)
    times = factor * pace * noise * np.geomspace(1e-3, 1, 13) * busy
    fields |= {"yardstick": 2e-4 * pace, "disturbance": {"seconds": busy, "solver_seconds": busy}}
    return [row("mine", f"c{k}", time, **fields) for k, time in enumerate(times)]


def compared(folder, first, second):
    result = CliRunner().invoke(
        main, ["compare", saved(folder / "first", first), saved(folder / "second", second)]
    )
    return result.exit_code, result.output


@pytest.mark.parametrize("seed", range(1, 11))
def test_noise_raises_no_alarm_and_a_slowdown_of_30_percent_does(tmp_path, seed):
    assert compared(tmp_path / "same", measured(0), measured(seed))[0] == 0
    code, said = compared(tmp_path / "slow", measured(0), measured(seed, 1.3))
    assert (code, "WORSE: mine is slower" in said) == (1, True)


@pytest.mark.parametrize("change", [{"pace": 1.5}, {"busy": 2.0}, {"factor": 0.5}])
def test_a_slow_or_busy_machine_or_a_quicker_backend_is_no_worse(tmp_path, change):
    assert compared(tmp_path, measured(0), measured(1, **change))[0] == 0


def test_a_slower_solver_is_seen_behind_a_core_that_takes_most_of_the_time(tmp_path):
    runs = [measured(0, solver_seconds=1e-5), measured(1, solver_seconds=1.4e-5)]
    assert "times the solver's time" in compared(tmp_path, *runs)[1]


@pytest.mark.parametrize(
    ("old", "new", "code", "words"),
    [
        ({}, {"status": "failed"}, 1, "WORSE: mine on x: solved, now failed"),
        ({}, {"status": "unsupported"}, 1, "solved, now unsupported"),
        ({}, {"status": "timeout"}, 1, "solved, now timeout"),
        ({"seconds": 9.0}, {"status": "timeout"}, 0, "solved, now timeout"),
        ({"status": "failed"}, {}, 0, "failed, now solved"),
        ({"status": "failed"}, {"status": "wrong"}, 1, "failed, now wrong"),
        ({}, {"seconds": 5.0}, 1, "mine on x takes 5 times as long"),
        ({"width": 2.0}, {"width": 3.0}, 1, "1.5 times as wide"),
        ({}, {"case": "y"}, 1, "which the second run lacks"),
        ({}, {"remaining": 4, "finished": "2026"}, 1, "unfinished"),
        ({}, {"seconds": 5.0, "threads": 2}, 0, "other hardware"),
        ({"backend": "gone"}, {}, 0, "gone is only in the first run"),
    ],
)
def test_each_change_is_named(tmp_path, old, new, code, words):
    first, second = ([*measured(0), row("mine", "x", 1.0) | change] for change in (old, new))
    found, said = compared(tmp_path, first, second)
    assert (found, words in said) == (code, True), said


def test_runs_with_nothing_in_common_are_bad_input(tmp_path):
    assert compared(tmp_path, measured(0), measured(0, tolerance=1e-3))[0] == 2
