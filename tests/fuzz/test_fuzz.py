"""The fuzzer's quick pass. `make fuzz` is the long one."""

import itertools

import pytest

from fuzz.runner import FEATURES, run, trial_names

LEAST_TRIALS, TRIALS_PER_WEIGHT = 6, 3


@pytest.mark.parametrize("feature", FEATURES)
def test_a_quick_pass(feature):
    count = LEAST_TRIALS + TRIALS_PER_WEIGHT * FEATURES[feature].WEIGHT
    outcomes = {name: run(name) for name in itertools.islice(trial_names([feature]), count)}
    failures = [f"{name}\n{end.detail}" for name, end in outcomes.items() if end.failed]
    assert not failures, "\n".join(failures)
    assert sum(end.kind == "right" for end in outcomes.values()) >= count / 2


ONCE_WRONG = {
    "an estimate on the edge of large shared parameters": "parameters:26",
    "a Θ that only the check's own rounding explains": "queries:28004",
    "a truth far along a nearly free direction": "queries:30026",
    "an absolute loss that is level round the origin": "losses:27025",
    "a suspect whose return single precision cannot judge": "outliers:1429",
    "a rounded truth on the edge of a slanted W, with a spare row": "outliers:1540",
    "an estimate that needs its whole allowance, with a spare row": "outliers:2395",
}


@pytest.mark.parametrize("name", ONCE_WRONG.values(), ids=ONCE_WRONG)
def test_a_hard_trial(name):
    assert run(name).kind == "right"
