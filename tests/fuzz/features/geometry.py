"""`halfspaces`, `vertices`, `sample` and `diameter` describe the set that `bounds` encloses."""

import numpy as np

import setmember as sm
from fuzz import claims
from fuzz.noises import pick
from fuzz.oracle import Oracle
from fuzz.scenario import draw_scenario, note

WEIGHT = 5


def trial(rng, extreme):
    small = {"outputs": int(rng.integers(1, 3)), "regressors": int(rng.integers(1, 4))}
    query = pick(rng, halfspaces=2, vertices=2, sample=1, diameter=2)
    if query in ("halfspaces", "vertices"):
        small["noise"] = pick(rng, box=2, polytope=1)
    mode = draw_scenario(rng, extreme, modes=1, source="pairs", **small).modes[0]
    note(query)
    found = sm.estimate(mode.problem())[0].set
    if query == "halfspaces":
        _halfspaces(rng, mode, found)
    elif query == "diameter":
        at_least, at_most = found.diameter()
        lower, upper = found.bounds()
        assert at_least <= at_most * (1 + 1e-9)
        assert at_least <= np.linalg.norm(upper - lower) * (1 + 1e-9) + _blur(mode)
        assert at_most >= (upper - lower).max() * (1 - 1e-6) - _blur(mode)
    elif np.isfinite(found.bounds()).all():
        members = found.vertices() if query == "vertices" else found.sample(3)
        # The faces of a set that is widened for rounding are themselves known only to rounding.
        for theta in members[:20] if mode.precise else (members[:20] + members.mean(axis=0)) / 2:
            assert found.contains(theta), f"a Θ from {query} is no member"
        if query == "vertices" and mode.precise:
            C = rng.normal(size=mode.truth.shape) / np.abs(mode.truth)
            reached, support = (members * C).sum(axis=(1, 2)).max(), found.support(C)
            slack = 1e-5 * np.abs(C.ravel() @ Oracle(mode).axes).sum()
            assert abs(reached - support) <= slack, "a vertex is missing"


def _blur(mode):
    """The size of a set that rounding and the tolerance leave of a single point."""
    margin = 1e-5 + 1e2 * claims.rounding(mode, mode.truth).max()
    return margin * np.abs(Oracle(mode).axes).sum()


def _halfspaces(rng, mode, found):
    G, g = found.halfspaces()
    oracle, truth = Oracle(mode), mode.truth.ravel()
    slack = 1e-6 * np.abs(G @ oracle.axes).sum(axis=1) + 1e-14 * np.abs(G) @ np.abs(truth)
    assert (G @ truth <= g + slack).all(), "a halfspace cuts the truth off"
    if mode.precise:
        direction = rng.normal(size=truth.size)
        for length in 2.0 ** np.arange(-8, 4):
            theta = oracle.theta(length * direction)
            if (G @ theta.ravel() <= g - slack).all():
                assert found.contains(theta), "a halfspace is missing"
