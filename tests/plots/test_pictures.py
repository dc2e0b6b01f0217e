"""What the pictures hold, read back from their artists and checked by linear programs."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from scipy.optimize import linprog

import setmember as sm
from setmember.model import paper
from setmember.plots import plot_bounds, plot_fit, plot_shadow

THETA = np.array([[0.7, -0.4], [0.2, 0.5]])


def pairs(count=60, X=None):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(count, 2)) if X is None else X
    return X, X @ THETA.T + rng.uniform(-0.1, 0.1, (len(X), 2))


def fitted(X, Y, noise=None):
    return sm.estimate(sm.Problem.from_pairs(X, Y, noise or sm.Box(0.1)))


def reach(X, y, direction):
    limits = np.r_[y, -y] + 0.1
    return -linprog(-np.array(direction), np.vstack([X, -X]), limits, bounds=(None, None)).fun


def drawn(axes, label):
    return [line.get_xydata() for line in axes.lines if line.get_label() == label]


def svg(figure):
    figure.savefig(text := io.StringIO(), format="svg")
    return text.getvalue()


def test_the_band_is_the_prediction_and_the_residuals_lie_against_w():
    X, Y = pairs()
    fit = fitted(X, Y)
    band, residuals = plot_fit(fit, outputs=["y2"], last=5).axes
    bars = [path.vertices[:, 1] for path in band.collections[0].get_paths()]
    expected = [[-reach(X, Y[:, 1], -x) - 0.1, reach(X, Y[:, 1], x) + 0.1] for x in X[-5:]]
    np.testing.assert_allclose([[bar.min(), bar.max()] for bar in bars], expected, atol=1e-7)
    np.testing.assert_array_equal(drawn(band, "data")[0], np.c_[55:60, Y[-5:, 1]])
    errors = Y[:, 1] - X @ fit[0].theta[1]
    np.testing.assert_allclose(drawn(residuals, "residuals")[0][:, 1], errors)
    assert [set(line[:, 1]) for line in drawn(residuals, "W")] == [{-0.1}, {0.1}]
    assert "last 5 of 60" in band.get_title()


def test_each_sample_is_drawn_with_its_own_mode():
    X, Y = pairs()
    modes = np.array(["a"] * 30 + ["b"] * 30)
    Y[30:] *= -3
    fit = sm.estimate(
        sm.Problem.from_pairs(X, Y, {"a": sm.Box(0.1), "b": sm.Box(0.3)}, modes=modes)
    )
    residuals = plot_fit(fit).axes[1]
    errors = np.abs(drawn(residuals, "residuals")[0][:, 1])
    assert errors[:30].max() <= 0.1 + 1e-9 < errors[30:].max() <= 0.3 + 1e-9
    assert np.interp([29, 30], *drawn(residuals, "W")[1].T).tolist() == [0.1, 0.3]


def test_a_long_record_is_thinned_without_losing_its_extremes():
    X, Y = pairs(50_000)
    Y[31_234, 0] += 0.5
    points = drawn(plot_fit(fitted(X, Y, sm.Box(1)), last=10).axes[1], "residuals")[0]
    assert len(points) <= 4_000
    assert points[points[:, 1].argmax(), 0] == 31_234


def test_a_round_w_gets_a_panel_of_its_own():
    X, Y = pairs()
    fit = fitted(X, Y, sm.Ellipsoid(0.02 * np.eye(2)))
    used = drawn(plot_fit(fit, last=3).axes[-1], "residuals")[0][:, 1]
    np.testing.assert_allclose(used, np.linalg.norm(Y - X @ fit[0].theta.T, axis=1) / 0.02**0.5)


def test_an_exploding_run_keeps_w_in_view():
    states = sm.simulate(paper.A2, sm.Box(1), 600)
    figure = plot_fit(sm.estimate(sm.Problem.from_trajectory(states, sm.Box(1))), outputs=[0])
    assert (figure.axes[0].get_yscale(), figure.axes[1].get_ylim()) == ("symlog", (-1.5, 1.5))
    assert "off the scale" in svg(figure)


def test_a_refuted_model_is_titled_so():
    states = sm.simulate([[0.9]], sm.Box(1), 500)
    noisy = states + np.random.default_rng(1).uniform(-3, 3, states.shape)
    problem = sm.Problem.from_trajectory(noisy, "auto")
    with pytest.warns(sm.RefutedModelWarning):
        assert "no guarantee" in plot_fit(sm.estimate(problem), last=5).get_suptitle()
    assert "no guarantee" in plot_bounds(problem, points=2).get_suptitle()


@pytest.mark.parametrize("independence", [1, 1e-4])
def test_the_shadow_hugs_the_set_however_thin(independence):
    X, Y = pairs(X=pairs()[0] @ [[1, 1], [0, independence]])
    corners = plot_shadow(fitted(X, Y)[0].set, (0, 0), ("y1", "x2")).axes[0].patches[0].get_xy()
    assert Path(corners).contains_point(THETA[0])
    for direction in [[1, 0], [1, 1], [1, -1], [0.3, -2], X[0], X[7]]:
        ends = -reach(X, Y[:, 0], -np.array(direction)), reach(X, Y[:, 0], direction)
        along, width = corners @ direction, ends[1] - ends[0]
        assert -1e-5 < (ends[0] - along.min()) / width < 0.02
        assert -1e-5 < (along.max() - ends[1]) / width < 0.02


def test_the_shadow_of_a_known_entry_is_a_segment():
    X, Y = pairs()
    lower, upper = np.full((2, 2), -np.inf), np.full((2, 2), np.inf)
    lower[0, 0] = upper[0, 0] = 0.7
    problem = sm.Problem.from_pairs(X, Y, sm.Box(0.1), prior=sm.Prior(lower=lower, upper=upper))
    corners = plot_shadow(sm.estimate(problem)[0].set, (0, 0), (1, 1)).axes[0].patches[0].get_xy()
    np.testing.assert_allclose(corners[:, 0], 0.7, atol=1e-6)
    assert corners[:, 1].max() == pytest.approx(reach(X, Y[:, 1], [0, 1]), abs=1e-3)


def test_the_bounds_are_those_of_the_first_n_samples():
    X, Y = pairs(200)
    figure = plot_bounds(sm.Problem.from_pairs(X, Y, sm.Box(0.1)), entries=[(1, 0)], points=5)
    counts, widths = figure.axes[-1].lines[0].get_xydata().T
    assert (counts[0], counts[-1]) == (4, 200)
    expected = [sum(reach(X[:n], Y[:n, 1], [s, 0]) for s in (1, -1)) for n in counts.astype(int)]
    np.testing.assert_allclose(widths, expected, rtol=1e-6)


def test_the_bounds_allow_for_a_budget_of_outliers():
    X, Y = pairs(100)
    Y[10] += 5
    problem = sm.Problem.from_pairs(X, Y, sm.Box(0.1), outliers=3)
    counts, widths = plot_bounds(problem, entries=[(1, 0)], points=4).axes[-1].lines[0].get_data()
    lower, upper = sm.estimate(problem)[0].set.bounds()
    assert counts[-1] == 100
    assert widths[-1] == pytest.approx((upper - lower)[1, 0])


def test_names_stay_text_and_pyplot_is_left_alone():
    X, Y = pairs()
    names = [r"$\oops$", "_b"]
    problem = sm.Problem.from_pairs(X, pd.DataFrame(Y, columns=names), sm.Box(0.1))
    fit = sm.estimate(problem)
    figures = [
        plot_fit(fit, outputs=[0], last=3),
        plot_shadow(fit[0].set, (0, 0), (1, 1), marks={names[0]: THETA}),
        plot_bounds(problem, entries=[(0, 0)], truth=THETA, points=3),
    ]
    for figure in figures:
        assert "oops" in svg(figure)
        assert figure.canvas.manager is None
    assert figures[1]._repr_png_().startswith(b"\x89PNG")


def test_what_cannot_be_drawn_is_refused():
    X, Y = pairs()
    feasible = fitted(X, Y)[0].set
    switched = sm.Problem.from_pairs(X, Y, sm.Box(0.1), modes=[0, 1] * 30)
    flat = fitted(*pairs(X=X[:, [0, 0]]))[0].set
    for message, call in {
        "two different entries": lambda: plot_shadow(feasible, (0, 0), (0, "x1")),
        "no column 2": lambda: plot_shadow(feasible, (0, 0), (0, 2)),
        "is a pair": lambda: plot_shadow(feasible, 0, 1),
        "unbounded": lambda: plot_shadow(flat, (0, 0), (0, 1)),
        "mode must be one of": lambda: plot_bounds(switched),
        "result of sm.estimate": lambda: plot_fit(switched),
    }.items():
        with pytest.raises(sm.InputError, match=message):
            call()


def test_the_limits_of_w_follow_each_samples_scale():
    x = np.arange(1.0, 41)
    y = 2 * x * (1 + np.random.default_rng(0).uniform(-0.01, 0.01, 40))
    problem = sm.Problem.from_pairs(x, y, sm.Box(0.03), scale=x)
    upper = plot_fit(sm.estimate(problem)).axes[1].lines[1]
    np.testing.assert_allclose(upper.get_ydata(), 0.03 * x)
