"""Queries work on any kind of set, and each sample may have a bound of its own."""

import numpy as np
import pytest
from scipy.optimize import linprog

import setmember as sm
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData
from setmember.sets.exact import set_of_samples
from setmember.sets.product import Product
from setmember.sets.theta_set import ThetaSet


class Ball(ThetaSet):
    """A kind of set with nothing but the required methods."""

    def __init__(self, centre, radius):
        self.centre, self.radius, self.shape = np.array(centre), radius, np.shape(centre)

    def support(self, directions):
        lengths = np.linalg.norm(directions, axis=(1, 2))
        return (directions * self.centre).sum(axis=(1, 2)) + self.radius * lengths

    def contains(self, theta):
        return bool(np.linalg.norm(theta - self.centre) <= self.radius)


def facade(members):
    return sm.FeasibleSet(members, Layout(*members.shape), sm.Box(1.0).sized(members.shape[0]))


def test_a_new_kind_of_set_answers_the_queries():
    centre = np.diag([0.5, 0.2])
    ball = facade(Ball(centre, 0.1))
    assert np.allclose(ball.bounds(), [centre - 0.1, centre + 0.1])
    assert np.allclose(ball.predict([3, 4]), [[0, -0.7], [3, 2.3]])
    assert ball.diameter()[0] <= 0.2 <= ball.diameter()[1]
    assert ball.stability() == "stable"
    with pytest.raises(sm.InputError, match="no list of vertices"):
        ball.vertices()


def test_a_product_stacks_its_factors():
    both = facade(Product([Ball([[0.5, 0.0]], 0.1), Ball([[0.0, 2.0]], 0.2)]))
    assert both.support(np.eye(2)) == pytest.approx(2.8)
    assert both.contains([[0.55, 0], [0, 2.15]])
    assert not both.contains([[0.65, 0], [0, 2]])
    assert np.allclose(both.row(1).bounds(), [[[-0.2, 1.8]], [[0.2, 2.2]]])
    assert both.stability() == "unstable"


@pytest.mark.parametrize("factors", [1, 2])
def test_scaled_samples_match_a_linear_program(factors):
    rng = np.random.default_rng(1)
    X, scale = rng.normal(size=(3, 80)), np.exp(2 * rng.normal(size=(factors, 80)))
    box = sm.Box(lower=[-1, -0.5], upper=[2, 0.5])
    Y = rng.normal(size=(2, 3)) @ X + scale * box.sample(80, rng).T
    lower, upper = facade(set_of_samples(ModeData(X, Y, None, 2e-16, scale=scale), box)).bounds()
    for j, own in enumerate(np.broadcast_to(scale, Y.shape)):
        limits = np.append(Y[j] - own * box.lower[j], own * box.upper[j] - Y[j])
        for k, entry in enumerate(np.eye(3)):
            least, most = (
                side
                * linprog(side * entry, np.vstack([X.T, -X.T]), limits, bounds=(None, None)).fun
                for side in (1, -1)
            )
            assert (lower[j, k], upper[j, k]) == pytest.approx((least, most), abs=1e-8)
