"""Random problems whose true Θ is known: pairs or trajectories, with any mix of features."""

import logging
from dataclasses import dataclass, replace

import numpy as np

import setmember as sm
from fuzz.noises import Shape, draw_noise, draw_prior, draw_shape, pick
from fuzz.regressors import ILL_CONDITIONED, draw_design

note = logging.getLogger("fuzz").info
"""Says what was drawn, when a trial is repeated by name."""


@dataclass
class Mode:
    """One mode's pairs as they are stored, built without setmember."""

    X: np.ndarray
    Y: np.ndarray
    rows: np.ndarray
    truth: np.ndarray
    shape: Shape
    prior: sm.Prior | None
    precise: bool
    """True if rounding is far below W, so that answers must be tight as well as sound."""

    def take(self, chosen):
        return replace(self, X=self.X[chosen], Y=self.Y[chosen], rows=self.rows[chosen])

    def problem(self, noise=None):
        noise = noise or self.shape.noise_set()
        return sm.Problem.from_pairs(self.X, self.Y, noise, prior=self.prior)


@dataclass
class Scenario:
    problem: sm.Problem
    modes: dict[int, Mode]
    choices: dict
    """What was drawn: source, noise, fill, prior, modes, dtype, samples, outputs and design."""
    arguments: dict
    """What the problem was built from."""

    def rebuilt(self, **changes):
        return _problem(self.arguments | changes)


def _problem(arguments):
    build = sm.Problem.from_pairs if "X" in arguments else sm.Problem.from_trajectory
    return build(**arguments)


def draw_scenario(rng, extreme, **fixed):
    """`fixed` overrides any of the choices below, as in `noise="box", source="trajectory"`."""
    choices = {
        "source": pick(rng, pairs=3, trajectory=2),
        "noise": pick(rng, box=4, polytope=1.5, ellipsoid=1),
        "fill": pick(rng, uniform=5, loose=2, edge=1.5, thin=1, none=0.5),
        "prior": bool(rng.random() < 0.35),
        "modes": int(rng.choice([1, 1, 1, 2])),
        "dtype": pick(rng, float64=2 if extreme else 7, float32=1),
        "samples": int(rng.choice([2, 5, 12, 30, 80, 250], p=[0.07, 0.1, 0.2, 0.35, 0.23, 0.05])),
        "outputs": int(rng.choice([1, 2, 3], p=[0.4, 0.45, 0.15])),
    } | fixed
    decades = rng.choice([0, 12 if extreme else 3])
    units = _units(rng, decades, choices["outputs"])
    if choices["noise"] != "box" and not extreme:
        units = units[0] * _units(rng, 1, len(units))
    shape = draw_shape(rng, choices["noise"], units * 10 ** rng.uniform(-2, 0))
    labels = rng.integers(choices["modes"], size=choices["samples"])
    w = draw_noise(rng, shape, len(labels), choices["fill"])
    source = _pairs if choices["source"] == "pairs" else _trajectory
    X, Y, rows, truths, sizes, arguments = source(rng, extreme, choices, labels, w, units, decades)
    note("%s", choices)
    precise = choices["dtype"] == "float64" and choices["design"] not in ILL_CONDITIONED
    modes = {}
    for label in np.unique(labels[: len(X)]).tolist():
        prior = draw_prior(rng, truths[label], sizes) if choices["prior"] else None
        own = labels[: len(X)] == label
        modes[label] = Mode(X[own], Y[own], rows[own], truths[label], shape, prior, precise)
    priors = {label: mode.prior for label, mode in modes.items()}
    arguments |= {"noise": shape.noise_set(), "prior": priors}
    return Scenario(_problem(arguments), modes, choices, arguments)


def _units(rng, decades, count):
    return 10 ** rng.uniform(-decades, decades, count)


def _pairs(rng, extreme, choices, labels, w, units, decades):
    size = choices.get("regressors") or int(rng.integers(1, 7 if len(units) == 1 else 5))
    design = draw_design(rng, len(w), size, extreme, choices)
    choices.update(design=design.kind, regressors=size)
    columns = _units(rng, 0 if design.kind == "powers" else decades, size)
    sizes = np.outer(units, 1 / columns)
    truths = rng.normal(size=(choices["modes"], len(units), size)) @ design.truths.T * sizes
    X = design.X * columns
    if not design.outlives_rounding:
        X = X.astype(choices["dtype"]).astype(X.dtype)
    Y = np.einsum("ijk,ik->ij", truths[labels], X) + w
    X, Y = X.astype(choices["dtype"]), Y.astype(choices["dtype"])
    return X, Y, np.arange(len(X)), truths, sizes, {"X": X, "Y": Y, "modes": labels}


def _trajectory(rng, extreme, choices, labels, w, units, decades):
    outputs, inputs = len(units), int(rng.integers(3))
    lags = int(rng.integers(1, 3 if outputs < 3 else 2))
    input_lags, delay = (int(rng.integers(1, 3)), int(rng.integers(3))) if inputs else (0, 0)
    kind = pick(rng, exploding=2, high=1) if extreme else pick(rng, stable=3, level=1)
    offset = kind in ("level", "high") or bool(rng.random() < 0.3)
    level = {"level": 10 ** rng.uniform(1, 2.5), "high": 10 ** rng.uniform(3, 6)}.get(kind, 0.0)
    choices.update(design=kind, lags=lags, inputs=inputs, delay=delay, offset=offset)
    input_units = _units(rng, decades, inputs)
    columns = np.r_[np.tile(units, lags), np.tile(input_units, input_lags), [1.0] * offset]
    sizes = np.outer(units, 1 / columns)
    truths = rng.normal(size=(choices["modes"], *sizes.shape))
    for theta in truths:
        radius = rng.uniform(1.05, 2) if kind == "exploding" else rng.uniform(0.2, 0.95)
        theta[:, : outputs * lags] *= _towards_radius(theta, lags, radius, len(truths) > 1)
        if level:
            theta[:, -1] += level * (1 - theta[:, : outputs * lags].sum(axis=1))
    truths *= sizes
    first = max(lags, input_lags + delay) - 1
    u = (rng.normal(size=(first + len(w), inputs)) * input_units).astype(choices["dtype"])
    x = list((level + rng.normal(size=(first + 1, outputs))) * units)

    def regressor(states, t):
        past = [states[t - k] for k in range(lags)] + [u[t - delay - k] for k in range(input_lags)]
        return np.concatenate([*past, np.ones(int(offset), u.dtype)])

    for t, (label, noise) in enumerate(zip(labels, w, strict=True), first):
        x.append(truths[label] @ regressor(x, t) + noise)
        if np.abs(x[-1]).max() > np.finfo(u.dtype).max / 1e10:
            break
    states, rows = np.array(x, dtype=u.dtype), np.arange(first, len(x) - 1)
    X = np.array([regressor(states, t) for t in rows])
    settings = {"lags": lags, "offset": offset, "modes": np.r_[[0] * first, labels[: len(rows)]]}
    settings["modes"] = settings["modes"].astype(int)
    if inputs:
        settings.update(inputs=u[: len(x) - 1], input_lags=input_lags, delay=delay)
    return X, states[rows + 1], rows, truths, sizes, {"states": states, **settings}


def companion(theta, lags):
    outputs = len(theta)
    return np.vstack([theta[:, : outputs * lags], np.eye(outputs * (lags - 1), outputs * lags)])


def spectral_radius(theta, lags):
    return np.abs(np.linalg.eigvals(companion(theta, lags))).max()


def _towards_radius(theta, lags, radius, switched):
    """Factors on the state columns that give this spectral radius. Stable modes can be unstable
    when switched, so they are made contractions."""
    if switched and radius < 1:
        return radius / np.abs(theta[:, : len(theta) * lags]).sum(axis=1).max()
    return np.repeat((radius / spectral_radius(theta, lags)) ** np.arange(1, lags + 1), len(theta))
