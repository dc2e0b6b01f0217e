"""Small inputs on which raw solvers are wrong, each in other signs, units, sizes and dimensions."""

from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose

import setmember as sm
from reference import LEAST_SQUARES, assert_members, fitted, refusal, table


class Case(NamedTuple):
    X: list
    Y: list
    bound: float
    theta: list | None = None
    conflicts: tuple = ()
    """Every smallest set of samples that conflicts."""
    scale: float | None = None


def doubling(steps):
    states = [1.0]
    for step in range(steps):
        states.append(2 * states[-1] + (0.5, -0.75, 0.25)[step % 3])
    return Case(states[:-1], states[1:], 1, [2])


SOLVABLE = {
    "doubling-25": doubling(25),
    "doubling-40": doubling(40),
    "doubling-900": doubling(900),
    "tiny-data": Case([1e-6] * 4, [0, 0, 0, 1.5e-6], 1e-6, [0.5]),
    "one-tiny-row": Case([1, 1, 1, 1, 1e-15], [0, 0, 0, 1.5, 0.5], 1, [0.5]),
    "one-tinier-row": Case([1, 1, 1, 1, 1e-200], [0, 0, 0, 1.5, 0.5], 1, [0.5]),
    "one-point": Case([1, 1, 3], [1.1, -0.9, 0.3], 1, [0.1]),
    "small-curvature": Case([0.03], [0.03], 0.15, [1]),
    "far-from-zero": Case([1, 1], [5000, 5000.01], 0.01, [5000.005]),
    "collinear": Case([[1, 1], [2, 2]], [1, 2], 0.1, [0.5, 0.5]),
}
INCONSISTENT = {
    "one-long-row": Case([1, 1e6], [0, 1.5e6], 1, None, ([0, 1],), 1.5e6 / (1e6 + 1)),
    "one-longer-row": Case([1, 1e13], [0, 1.5e13], 1, None, ([0, 1],), 1.5),
    "zero-row": Case([0, 1], [1.5, 0.5], 1, None, ([0],), 1.5),
    "three-way": Case([1, 1, 1e6], [0, 3, 1.5e6], 1, None, ([0, 1], [0, 2], [1, 2]), 1.5),
}


class Form(NamedTuple):
    x_unit: float = 1
    y_unit: float = 1
    repeats: int = 1
    outputs: int = 1
    blocks: int = 1
    """Copies of the problem, each on regressors of its own."""
    shape: str = "box"


FORMS = {
    "as-given": Form(),
    "negated": Form(-1, 1),
    "small-x": Form(1e-9, -1e9),
    "large-x": Form(1e9, 1e-9),
    "repeated": Form(repeats=150),
    "wider": Form(-3, 7, outputs=3, blocks=3),
    "polytope": Form(1e3, 1e-4, outputs=2, shape="polytope"),
    "ellipsoid": Form(1e-3, 1e4, shape="ellipsoid"),
}


def build(case, form):
    X = np.tile(np.kron(np.eye(form.blocks), table(case.X) * form.x_unit), (form.repeats, 1))
    Y = np.tile(table(case.Y) * form.y_unit, (form.repeats * form.blocks, form.outputs))
    bound, identity = case.bound * abs(form.y_unit), np.eye(form.outputs)
    noise = {
        "box": lambda: sm.Box(bound),
        "polytope": lambda: sm.Polytope([*identity, *-identity], [bound] * 2 * form.outputs),
        "ellipsoid": lambda: sm.Ellipsoid(bound**2 * identity),
    }[form.shape]()
    return sm.Problem.from_pairs(X, Y, noise)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("case", SOLVABLE.values(), ids=SOLVABLE)
def test_solvable(member_backend, case, form):
    problem = build(case, form)
    fit = fitted(problem, member_backend)
    if len(problem) < 50:
        assert_members(problem, fit, exact=True)
    assert fit[0].rank == form.blocks
    if member_backend in LEAST_SQUARES:
        expected = np.tile(case.theta, (form.outputs, form.blocks))
        assert_allclose(fit[0].theta * form.x_unit / form.y_unit, expected, atol=1e-6, rtol=0)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("case", INCONSISTENT.values(), ids=INCONSISTENT)
def test_inconsistent(member_backend, case, form):
    conflict = refusal(build(case, form), member_backend)
    assert sorted(sample % len(case.X) for sample in conflict.samples) in case.conflicts
    assert conflict.scale == pytest.approx(case.scale, rel=1e-6)
