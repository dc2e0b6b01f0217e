"""`fit` with a given bound that is too small, only just fits, or has a margin."""

import re

import numpy as np
import pytest
from cli_helpers import fit_json, recording, run, save, words


@pytest.fixture
def fit_arguments(tmp_path):
    """A plant read with noise on its states, to two decimals."""
    table = recording()
    table[:, :2] += np.random.default_rng(1).uniform(-0.1, 0.1, (len(table), 2))
    return save(tmp_path / "log.csv", table.round(2)), "--inputs", "u", "--bounds", "--noise"


def quoted_bounds(fit_arguments):
    """The smallest bounds that a conflict names, and those that it recommends."""
    message = words(run("fit", *fit_arguments, 0.01, code=3).stderr)
    smallest = ",".join(re.findall(r"([\d.]+) for x\d", message))
    return smallest, re.search(r"margin: --noise (\S+)$", message)[1]


def test_the_smallest_bound_is_refuted(fit_arguments):
    smallest, _ = quoted_bounds(fit_arguments)
    mode = fit_json(*fit_arguments, smallest)["modes"]["0"]
    assert (mode["refuted"], mode["guarantee"], mode["stability"]) == (True, "none", "undecided")
    assert 1 <= mode["room"] < 1.001
    text = words(run("fit", *fit_arguments, smallest).stdout)
    assert text.startswith("The data refute the model.")
    assert "Stability: no verdict" in text


def test_the_recommended_bound_is_believed(fit_arguments):
    _, recommended = quoted_bounds(fit_arguments)
    mode = fit_json(*fit_arguments, recommended)["modes"]["0"]
    assert (mode["guarantee"], mode["checked"]) == ("given-noise", True)
    assert mode["room"] > 1.1
    shown = re.search(
        r"W is (\S+) times the smallest", run("fit", *fit_arguments, recommended).stdout
    )
    assert float(shown[1]) == pytest.approx(mode["room"], rel=1e-3)


def test_no_check_takes_the_users_word_and_says_so(fit_arguments):
    arguments = *fit_arguments, quoted_bounds(fit_arguments)[0], "--no-check"
    mode = fit_json(*arguments)["modes"]["0"]
    assert (mode["refuted"], mode["checked"], mode["stability"]) == (False, False, "stable")
    assert "not checked" in words(run("fit", *arguments).stdout)
