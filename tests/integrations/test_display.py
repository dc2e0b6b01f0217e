"""What a fit says of itself, at a prompt and in a notebook."""

import copy
import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import setmember as sm
from setmember.model import paper

A = np.array([[0.9, 0.2], [0.0, 0.5]])
W = sm.Box(1)


def fitted(states, noise=W, backend="daqp", **model):
    return sm.estimate(sm.Problem.from_trajectory(states, noise, **model), backend=backend)


@pytest.fixture
def states():
    return sm.simulate(A, W, 300)


@pytest.fixture(params=["fit-text", "fit-html", "mode-text", "mode-html"])
def words(request):
    """The words that a reader sees."""

    def read(fit):
        shown = fit if request.param.startswith("fit") else fit[0]
        if request.param.endswith("text"):
            return " ".join(repr(shown).replace("! ", "").split())
        page = ElementTree.fromstring(shown._repr_html_())
        return " ".join(" ".join(page.itertext()).split())

    return read


def test_a_plain_fit_shows_theta_and_no_caution(states, words):
    fit = fitted(pd.DataFrame(states, columns=["level", "flow"]))
    before, table = words(fit).split(" level flow ")
    assert "300 samples" in before
    room = "W is 1.0032 times the smallest that fits."
    assert before.endswith(f"Noise, as given: Box(bound=[1., 1.]) {room}")
    assert "Missing" not in before
    cells = np.reshape(table.split(), (2, 3))
    assert list(cells[:, 0]) == ["level", "flow"]
    np.testing.assert_allclose(cells[:, 1:].astype(float), fit[0].theta, rtol=1e-5)


def test_an_undetermined_theta_is_said_to_be(states, words):
    text = words(fitted(states, inputs=np.ones(300), offset=True))
    assert "The data do not determine Θ: their rank is 3, and each row has 4 unknowns." in text


def test_the_rounding_allowance_is_reported(words):
    assert "a rounding allowance widened W" in words(fitted(sm.simulate(paper.MODES[1], W, 600)))


def test_missing_pairs_are_counted(states, words):
    states[[50, 90], 1] = np.nan
    assert "Missing values left 4 pairs out" in words(fitted(states))


def test_a_baseline_outside_the_set_is_said_to_be(states, words):
    assert "outside the feasible set" in words(fitted(states, backend="ols"))


def test_an_estimated_bound_is_said_to_be(states, words):
    text = words(fitted(states, "auto"))
    assert "Noise, estimated from the data" in text
    assert "refute" not in text
    assert "rests on" not in text


def test_a_refutation_comes_first_and_the_outlier_is_named(states, words):
    states[100, 0] += 9
    text = words(fitted(states, "auto"))
    assert text.startswith("The data refute the model.")
    assert "The bound of x1 rests on row 100: with problem.without([100])" in text


def test_no_caution_is_lost_among_many_modes():
    rng = np.random.default_rng(0)
    X, modes = rng.normal(size=(2000, 2)), np.repeat(np.arange(10), 200)
    Y = X @ A.T + rng.uniform(-1, 1, X.shape)
    Y[-1] += 30
    noise = dict.fromkeys(range(9), W) | {9: "auto"}
    text = repr(sm.estimate(sm.Problem.from_pairs(X, Y, noise, modes=modes)))
    assert text.startswith("! Mode 9: The data refute the model.")
    assert "rests on row 1999" in text
    assert text.count("x1  ") == 6


def test_a_large_theta_fits_on_a_page():
    X = np.random.default_rng(0).normal(size=(200, 80))
    lines = repr(sm.estimate(sm.Problem.from_pairs(X, X[:, :60], W))).splitlines()
    assert len(lines) < 60
    assert max(map(len, lines)) <= 100


def test_labels_stay_text(states):
    names, label = ["<script>a&b</script>", "$x$\x1b[2J\n"], "<img src=x>"
    states[100] += 9
    fit = fitted(pd.DataFrame(states, columns=names), "auto", modes=[label] * 300)
    for shown in fit, fit[label]:
        page = ElementTree.fromstring(shown._repr_html_())
        assert not {node.tag for node in page.iter()} & {"script", "img"}
        assert names[0] in [cell.text for cell in page.iter("th")]
        assert any(f"The bound of {names[0]}" in node.text for node in page.iter("p"))
        assert label in "".join(page.itertext())
        assert "\x1b" not in repr(shown)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda fit: pickle.loads(pickle.dumps(fit))])
def test_a_copy_is_the_same_and_read_only(states, clone):
    fit = fitted(states, "auto")
    bounds = fit[0].set.bounds()
    again = clone(fit)
    assert repr(again) == repr(fit)
    np.testing.assert_array_equal(again[0].set.bounds(), bounds)
    with pytest.raises(ValueError, match="read-only"):
        again[0].theta[0, 0] = 0
