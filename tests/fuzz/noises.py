"""Random noise sets and priors, and noise that fills, rims or barely uses its set."""

from typing import NamedTuple

import numpy as np

import setmember as sm


class Shape(NamedTuple):
    """W as the oracle knows it, with no help from setmember: w = centre + units · v, where
    normals @ v <= 1, or ‖normals @ v‖ <= 1 for an ellipsoid."""

    kind: str
    centre: np.ndarray
    units: np.ndarray
    normals: np.ndarray

    def gauge(self, v):
        """For each row of v, the factor on W that it needs."""
        values = v @ self.normals.T
        return np.sqrt((values**2).sum(-1)) if self.kind == "ellipsoid" else values.max(-1)

    def noise_set(self):
        if self.kind == "box":
            return sm.Box(lower=self.centre - self.units, upper=self.centre + self.units)
        if self.kind == "polytope":
            H = self.normals / self.units
            return sm.Polytope(H, 1 + H @ self.centre)
        root = np.linalg.inv(self.normals) * self.units[:, None]
        return sm.Ellipsoid(root @ root.T)


def pick(rng, **odds):
    """One of the keywords, with these odds."""
    ends = np.cumsum(list(odds.values()))
    return list(odds)[ends.searchsorted(rng.random() * ends[-1], side="right")]


def draw_shape(rng, kind, units):
    size, identity = len(units), np.eye(len(units))
    centre = units * rng.uniform(-1.5, 1.5, size) * (kind != "ellipsoid" and rng.random() < 0.3)
    if kind == "box":
        return Shape(kind, centre, units, np.vstack([identity, -identity]))
    skew = identity + rng.uniform(-0.3, 0.3, (size, size))
    if kind == "ellipsoid":
        return Shape(kind, centre, units, skew)
    # Normals that sum to zero put the analytic centre, about which W is scaled, at v = 0.
    if rng.random() < 0.4:
        return Shape(kind, centre, units, np.vstack([skew, -skew.sum(axis=0)]))
    half = np.vstack([skew, rng.uniform(-1, 1, (rng.integers(3), size))])
    return Shape(kind, centre, units, np.vstack([half, -half]))


def draw_noise(rng, shape, count, fill):
    """On the "edge" the set is one point, or nearly, and a "thin" set is barely more."""
    directions = rng.normal(size=(count, len(shape.units)))
    on_edge = directions / shape.gauge(directions)[:, None]
    if shape.kind == "box" and fill in ("edge", "thin"):
        on_edge = np.sign(directions)
    depth = {
        "uniform": rng.random((count, 1)) ** (1 / len(shape.units)),
        "loose": rng.random((count, 1)) / 3,
        "none": 0.0,
        "edge": 1.0,
        "thin": 1 - 10 ** rng.uniform(-10, -4),
    }[fill]
    return shape.centre + shape.units * on_edge * depth


def draw_prior(rng, truth, sizes):
    """Limits that hold the truth: some known entries, some one-sided, some that touch it."""
    gaps = sizes * 10 ** rng.uniform(-3, 0.5, (2, *truth.shape))
    gaps[rng.random(gaps.shape) < 0.1] = 0.0
    gaps[rng.random(gaps.shape) < rng.choice([0.0, 0.4, 0.8])] = np.inf
    gaps[:, rng.random(truth.shape) < rng.choice([0.0, 0.3])] = 0.0
    return sm.Prior(truth - gaps[0], truth + gaps[1])
