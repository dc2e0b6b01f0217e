"""A new kind of noise set is one class: here a disc for two outputs and an interval for a third."""

import numpy as np
import pytest

import setmember as sm
from setmember.model.noise_geometry import Geometry


class Cylinder(sm.NoiseSet):
    def __init__(self, radius, height):
        self.centre, self.half_width = np.zeros(3), np.array([radius, radius, height])
        self.lower, self.upper = -self.half_width, self.half_width

    @property
    def geometry(self):
        return Geometry(facets=np.array([[0, 0, 1.0], [0, 0, -1.0]]), rounder=np.eye(2, 3))

    def scaled(self, factor):
        return Cylinder(*self.half_width[1:] * factor)

    def reach(self, directions):
        scaled = directions * self.half_width
        return np.hypot(scaled[..., 0], scaled[..., 1]) + np.abs(scaled[..., 2])

    def _sample(self, count, rng):
        disc = sm.Ellipsoid(np.eye(2)).sample(count, rng)
        return np.column_stack([disc, rng.uniform(-1, 1, count)]) * self.half_width

    def definition(self):
        return {"radius": self.half_width[0], "height": self.half_width[2]}


def samples(n=400):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 2))
    return X, X @ rng.normal(size=(2, 3)) + Cylinder(0.5, 2.0).sample(n, rng)


def fit(X, Y, noise, **choices):
    return sm.estimate(sm.Problem.from_pairs(X, Y, noise), check=False, **choices)[0]


def test_it_agrees_with_its_two_parts():
    X, Y = samples()
    whole = fit(X, Y, Cylinder(0.5, 2.0))
    parts = fit(X, Y[:, :2], sm.Ellipsoid(np.eye(2) / 4)), fit(X, Y[:, 2:], sm.Box(2.0))
    assert np.allclose(whole.theta, np.vstack([part.theta for part in parts]), rtol=0, atol=1e-7)
    bounds = np.hstack([part.set.bounds() for part in parts])
    assert np.allclose(whole.set.bounds(), bounds, rtol=0, atol=1e-7)
    others = [fit(X, Y, whole.noise, point=point).theta for point in ("centroid", "minimax")]
    assert all(map(whole.set.contains, [*others, fit(X, Y, whole.noise, backend="highs").theta]))


def test_it_is_proved_too_small():
    X, Y = samples()
    with pytest.raises(sm.InconsistentData) as caught:
        sm.estimate(sm.Problem.from_pairs(X, Y, Cylinder(0.5, 1.0)))
    interval = sm.noise_scale(sm.Problem.from_pairs(X, Y[:, 2:], sm.Box(1.0)))
    assert caught.value.scale == pytest.approx(interval)


def test_it_works_online():
    X, Y = samples(3000)
    online = sm.OnlineEstimator(3, 2, Cylinder(0.5, 2.0))
    for start in range(0, len(X), 500):
        online.update(X[start : start + 500], Y[start : start + 500])
    assert online.stored < 1500
    assert np.allclose(online.theta, fit(X, Y, online.noise).theta, rtol=0, atol=1e-7)
