"""The seeded case families. The suites and asv all draw on these."""

from collections.abc import Callable
from functools import partial
from math import isqrt
from typing import Any

import numpy as np

from setmember.arrays import Array, spectral_radii
from setmember.bench.cases import Case, Instance, seeded_name
from setmember.model import checks, paper
from setmember.model.box import Box
from setmember.model.errors import InputError
from setmember.model.noise import NoiseSet
from setmember.model.parameters import Parameters
from setmember.model.polytope import Polytope
from setmember.model.problem import Problem
from setmember.model.simulation import simulate

NOISE_SETS = ("box", "polytope")
DISTRIBUTIONS = ("uniform", "gaussian")
_SIGMA = 0.5
_CUT_DEPTH = 0.9
_MOST_CUTS = 4
_LONGEST_EXPLOSION = 7_000


class _Recipe:
    """The random choices of one case. The system and W depend on the seed and d, but not on n."""

    def __init__(self, n: int, d: int, noise: str, distribution: str, seed: int) -> None:
        self.n, self.d, self._gaussian = n, d, distribution == "gaussian"
        self.system, shape, self.signals = np.random.default_rng([seed, d]).spawn(3)
        cuts = shape.standard_normal((min(d, _MOST_CUTS) if noise == "polytope" else 0, d))
        cuts /= np.linalg.norm(cuts, axis=1, keepdims=True)
        # In opposite pairs, as noise with a mean would be unfair to plain least squares.
        self._cuts = np.vstack([cuts, -cuts])

    def noise_set(self, units: Any = 1.0) -> NoiseSet:
        """The cube [−1, 1]^d, less the corners that the cuts take off, in the given units."""
        if not len(self._cuts):
            return Box(units)
        H = np.vstack([np.eye(self.d), -np.eye(self.d), self._cuts])
        return Polytope(H / units, np.repeat([1.0, _CUT_DEPTH], [2 * self.d, len(self._cuts)]))

    def noise(self) -> Array:
        w = self._in_cube(self.n)
        redraw = np.flatnonzero(self._cut_off(w))
        while len(redraw):
            w[redraw] = self._in_cube(len(redraw))
            redraw = redraw[self._cut_off(w[redraw])]
        return w

    def stable_matrix(self) -> Array:
        A = self.system.standard_normal((self.d, self.d))
        scaled: Array = 0.9 * A / spectral_radii(A)
        return scaled

    def rotation(self) -> Array:
        return np.linalg.qr(self.system.standard_normal((self.d, self.d)))[0]

    def _cut_off(self, w: Array) -> Any:
        return (self._cuts @ w.T > _CUT_DEPTH).any(axis=0)

    def _in_cube(self, count: int) -> Array:
        if not self._gaussian:
            return self.signals.uniform(-1, 1, (count, self.d))
        w = self.signals.normal(0, _SIGMA, (count, self.d))
        while (outside := np.abs(w) > 1).any():
            w[outside] = self.signals.normal(0, _SIGMA, np.count_nonzero(outside))
        return w


def _response(A: Array, drive: Array) -> Array:
    """x[t+1] = A x[t] + drive[t] from zero, √n stretches at a time. A must not explode."""
    n, d = drive.shape
    length = isqrt(n)
    count = -(-n // length)
    states = np.zeros((count * length + 1, d))
    states[1 : n + 1] = drive
    stretches = states[1:].reshape(count, length, d)
    ends = np.zeros((count, d))
    for step in range(length):
        ends = ends @ A.T + stretches[:, step]
    now, leap = np.zeros((count, d)), np.linalg.matrix_power(A, length)
    for stretch in range(1, count):
        now[stretch] = leap @ now[stretch - 1] + ends[stretch - 1]
    for step in range(length):
        stretches[:, step] = now = now @ A.T + stretches[:, step]
    return states[: n + 1]


def _autonomous(recipe: _Recipe, A: Array) -> Instance:
    states = _response(A, recipe.noise())
    return Instance(Problem.from_trajectory(states, recipe.noise_set()), {0: A})


def _step_by_step(recipe: _Recipe, matrices: list[Array]) -> Instance:
    modes = recipe.signals.integers(len(matrices), size=recipe.n) if len(matrices) > 1 else None
    # `simulate` draws uniform noise only, so ours enters as an input and its own is negligible.
    driven = [np.hstack([A, np.eye(recipe.d)]) for A in matrices]
    states = simulate(driven, Box(1e-300), recipe.n, modes=modes, inputs=recipe.noise())
    problem = Problem.from_trajectory(states, recipe.noise_set(), modes=modes)
    return Instance(problem, dict(enumerate(matrices)))


def _explosive(recipe: _Recipe) -> Instance:
    A = np.kron(np.eye(recipe.d // 4 + 1), paper.A2)[: recipe.d, : recipe.d]
    return _step_by_step(recipe, [A])


def _with_inputs(recipe: _Recipe, mixing: Any) -> Instance:
    A, B = recipe.stable_matrix(), recipe.system.standard_normal((recipe.d, 2))
    inputs = recipe.signals.uniform(-1, 1, (recipe.n, len(mixing))) @ mixing
    states = _response(A, inputs @ B.T + recipe.noise())
    problem = Problem.from_trajectory(states, recipe.noise_set(), inputs=inputs)
    return Instance(problem, {0: np.hstack([A, B])})


def _badly_scaled(recipe: _Recipe) -> Instance:
    A, units = recipe.stable_matrix(), np.logspace(-6, 6, recipe.d)
    states = _response(A, recipe.noise()) * units
    problem = Problem.from_trajectory(states, recipe.noise_set(units))
    return Instance(problem, {0: A * units[:, None] / units})


def _inconsistent(recipe: _Recipe) -> Instance:
    w = recipe.noise()
    w[recipe.n // 2, 0] = 5.0
    states = _response(recipe.stable_matrix(), w)
    return Instance(Problem.from_trajectory(states, recipe.noise_set()))


def _noisy_sensor(recipe: _Recipe) -> Instance:
    A, bound = recipe.stable_matrix(), 0.2
    states = _response(A, recipe.noise())
    readings = states + recipe.signals.uniform(-bound, bound, states.shape)
    problem = Problem.from_trajectory(readings, recipe.noise_set(), sensor_noise=bound)
    return Instance(problem, {0: A})


def _with_outliers(recipe: _Recipe) -> Instance:
    """One reading in a hundred is far off."""
    A = recipe.stable_matrix()
    states, wrong = _response(A, recipe.noise()), np.arange(50, recipe.n, 100)
    states[wrong, 0] += 100.0
    problem = Problem.from_trajectory(states, recipe.noise_set(), outliers=len(wrong))
    return Instance(problem, {0: A})


def _with_parameters(recipe: _Recipe) -> Instance:
    """A ring of tanks that each leak, and pass some on to the next."""
    identity = np.eye(recipe.d)
    effects = {"leak": -identity, "flow": np.roll(identity, 1, axis=0) - 2 * identity}
    A = identity + 0.2 * effects["leak"] + 0.1 * effects["flow"]
    states, prior = _response(A, recipe.noise()), Parameters(identity, effects)
    return Instance(Problem.from_trajectory(states, recipe.noise_set(), prior=prior), {0: A})


FAMILIES: dict[str, Callable[[_Recipe], Instance]] = {
    "stable": lambda recipe: _autonomous(recipe, recipe.stable_matrix()),
    "marginal": lambda recipe: _autonomous(recipe, recipe.rotation()),
    "explosive": _explosive,
    "switched": lambda recipe: _step_by_step(
        recipe, [gain * recipe.rotation() for gain in (0.5, 0.9, 1.1)]
    ),
    "inputs": partial(_with_inputs, mixing=np.eye(2)),
    "badly-scaled": _badly_scaled,
    "deficient": partial(_with_inputs, mixing=[[1.0, 2.0]]),
    "inconsistent": _inconsistent,
}
REALISTIC_FAMILIES: dict[str, Callable[[_Recipe], Instance]] = {
    "sensor-noise": _noisy_sensor,
    "outliers": _with_outliers,
    "parameters": _with_parameters,
}
"""Their sets are not just those of the samples under W."""
_ALL_FAMILIES = FAMILIES | REALISTIC_FAMILIES


def family_case(
    family: str,
    *,
    n: int,
    d: int = 4,
    noise: str = "box",
    distribution: str = "uniform",
    seed: int = 0,
) -> Case:
    """A member of a built-in family: a trajectory of n steps with d states."""
    for name, value, choices in (
        ("family", family, tuple(_ALL_FAMILIES)),
        ("noise", noise, NOISE_SETS),
        ("distribution", distribution, DISTRIBUTIONS),
    ):
        if value not in choices:
            raise InputError(f"There is no {name} {value!r}: choose from {', '.join(choices)}.")
    n, d = checks.whole_number(n, "n", 1), checks.whole_number(d, "d", 1)
    seed = checks.whole_number(seed, "seed", 0)
    if family == "explosive" and (d < 2 or n > _LONGEST_EXPLOSION):
        raise InputError(
            f"The explosive family needs d >= 2, and overflows beyond n = {_LONGEST_EXPLOSION}."
        )
    title = f"{family}-{noise}-{distribution}"
    build = partial(_build, family, n, d, noise, distribution, seed=seed)
    return Case(seeded_name(f"{title}-d{d}-n{n}", seed), build, n, d, title, seed)


def _build(family: str, n: int, d: int, noise: str, distribution: str, seed: int) -> Instance:
    return _ALL_FAMILIES[family](_Recipe(n, d, noise, distribution, seed))
