"""What must hold of any fit and any set, for the features to share."""

import numpy as np

from fuzz.oracle import Oracle

TOLERANCE = 1e-8
ROOM = 1e-6
"""The oracle's solvers are good to 1e-7, so it brackets a set by W scaled this much either way."""


def rounding(mode, theta):
    """For each sample and output, in W's units: a generous bound on the rounding of a residual,
    for a Θ of about this size."""
    rate = 2 * (mode.X.shape[1] + 3) * float(np.finfo(mode.X.dtype).eps)
    sizes = np.abs(mode.Y) + np.abs(mode.X) @ np.abs(theta).T + np.abs(mode.shape.centre)
    return rate * (sizes / mode.shape.units + 1)


def assert_member(mode, theta, magnitude=0.0):
    """`magnitude` is the fit's M, on which the documented allowance rests."""
    shape = mode.shape
    margins = rounding(mode, np.maximum(np.abs(theta), magnitude))
    residuals = Oracle(mode).residuals(theta)
    if shape.kind == "ellipsoid":
        needed = shape.gauge(residuals) - margins @ np.linalg.norm(shape.normals, axis=0)
    else:
        needed = residuals @ shape.normals.T - margins @ np.abs(shape.normals).T
    assert needed.max() <= 1 + 10 * TOLERANCE, f"no member: it needs {needed.max()} times W"
    if mode.prior is not None:
        slack = TOLERANCE * np.maximum(np.abs(theta), magnitude)
        outside = np.abs(theta - theta.clip(mode.prior.lower, mode.prior.upper))
        assert (outside <= slack).all(), "the prior is broken"


def assert_least_squares(mode, theta):
    """The loss is convex, so no member beats Θ by more than the best does on its tangent plane."""
    oracle, shape = Oracle(mode), mode.shape
    # A box's outputs are independent, so each can be judged in its own units.
    weights = np.ones(len(theta)) if shape.kind == "box" else (shape.units / shape.units.max()) ** 2
    residuals = oracle.residuals(theta) + shape.centre / shape.units
    descent = 2 * (weights / shape.units)[:, None] * (residuals.T @ mode.X)
    _, best = oracle.maximise(descent, 1 + ROOM)
    if best is None:
        return
    # The oracle's point is a little outside, so the way towards it stops where it leaves W.
    step = oracle.residuals(best) - oracle.residuals(theta)
    loss = (weights * residuals**2).sum()
    for share in 0.5 ** np.arange(12):
        gain = loss - (weights * (residuals + share * step) ** 2).sum()
        inside = shape.gauge(oracle.residuals(theta) + share * step).max() <= 1 + ROOM / 100
        assert not (inside and gain > 1e-4 * (1 + loss)), f"a member's loss is less by {gain:.3g}"


def assert_within(values, lower, upper, what, slack=0.0):
    outside = np.maximum(lower - values, values - upper) - slack
    assert (outside <= 0).all(), f"{what} is outside its limits, by {outside.max():.3g}"


def assert_holds_truth(mode, found):
    """`found` is a feasible set."""
    # With fewer samples than unknowns, the allowance is that of the equivalent Θ of least norm.
    if mode.precise or len(mode.X) >= len(mode.X.T) or Oracle(mode).exact_scale(mode.truth) <= 1:
        assert found.contains(mode.truth), "the set does not contain the truth"
    assert_within(mode.truth, *found.bounds(), "the truth")


def assert_support(mode, found, C):
    """Sound on any data, against a member that exact fractions confirm; tight on precise data."""
    oracle, value = Oracle(mode), found.support(C)
    assert value >= (C * mode.truth).sum() - 1e-15 * np.abs(C * mode.truth).sum(), "truth is lost"
    if not mode.precise and np.abs(oracle.residuals(mode.truth)).max() > 1e3:
        return
    outer, best = oracle.maximise(C, 1 + ROOM + 4 * max(oracle.exact_scale(mode.truth) - 1, 0))
    if best is None:
        assert value == np.inf or not mode.precise, f"an unbounded direction is bounded by {value}"
        return
    member = mode.truth + (best - mode.truth) * (1 - 1e-3)
    if mode.prior is not None:
        member = member.clip(mode.prior.lower, mode.prior.upper)
    if oracle.exact_scale(member) <= 1:
        reached = (C * member).sum() - 1e-15 * np.abs(C * member).sum()
        assert value >= reached, f"a member reaches {reached}, past the support {value}"
    if mode.precise:
        slack = 1e-5 * np.abs(C.ravel() @ oracle.axes).sum() + 1e-9 * np.abs(C * best).sum()
        assert value <= outer + slack, f"the support is {value}, where {outer} is enough"
