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


def test_an_estimate_on_the_edge_of_large_shared_parameters_is_a_member():
    assert run("parameters:26").kind == "right"
