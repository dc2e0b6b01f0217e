"""Least squares for many small modes at once, where Python's overhead would be most of the time.

Each step of an ordinary fit is taken for the whole stack: whiten, screen, solve, check, and add the
broken samples. It serves only the plain case: a box, good data and a solver that succeeds. Every
other mode is left to the ordinary fit, which has the remedies and the verdicts.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from setmember.arrays import EPSILON, Array
from setmember.engine.blocks.block import unit_loss
from setmember.engine.constraints import Constraints
from setmember.engine.coordinates.stacked import whiten_stack
from setmember.engine.points.least_squares import screen_depth
from setmember.engine.rounding import allowance_rate, slack_rate
from setmember.engine.solving.solver import Solver
from setmember.engine.tolerances import Tolerances
from setmember.model.errors import BackendError
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet

# With more numbers than this in a mode, arithmetic outweighs the overhead that a stack saves.
_MOST_ENTRIES = 1 << 15
# A stack of this many numbers stays in cache.
_STACK_ENTRIES = 1 << 18
# Up to this many entries of Θ, one program for all the outputs is quicker than one for each.
_MOST_TOGETHER = 20
# Few modes need a second round, and one that needs many is not plain.
_MOST_ROUNDS = 5
# A second round is cheap here, so the first is shown only this share of the usual samples.
_DEPTH_SHARE = 0.4


def stackable(data: ModeData, noise: NoiseSet) -> bool:
    plain = data.prior is None and data.scale is None and data.widening is None
    exact = data.precision == EPSILON and not data.huge
    small = data.X.size + data.Y.size <= _MOST_ENTRIES
    return plain and exact and small and noise.independent_outputs


def stacked_least_squares(
    modes: Sequence[tuple[ModeData, NoiseSet, Solver]], tolerances: Tolerances
) -> Iterator[tuple[int, Array]]:
    """The index and the verified minimiser of each mode that turns out plain.

    The `modes` are all `stackable`, with one shape of Θ, and each has a solver of its own.
    """
    counts = np.array([data.X.shape[1] for data, _, _ in modes])
    order, variables = np.argsort(-counts, kind="stable"), len(modes[0][0].X) + len(modes[0][0].Y)
    while len(order):
        longest = counts[order[0]]
        # Shorter modes are padded, at most to twice their length.
        size = min(_STACK_ENTRIES // (variables * longest), np.sum(2 * counts[order] >= longest))
        members, order = order[:size].tolist(), order[size:]
        thetas, settled = _Stack([modes[k] for k in members], counts[members]).solve(tolerances)
        thetas.setflags(write=False)
        yield from ((members[k], thetas[k]) for k in np.flatnonzero(settled).tolist())


class _Programs(NamedTuple):
    """For each mode and output: minimise ‖z‖²/2 + q'z with |whitened @ z − middle| <= 1."""

    q: Array
    whitened: Array
    """A row for each sample, mode after mode."""
    middle: Array
    shown: Array
    """Flags the working sets."""


class _Stack:
    """Arrays have a leading axis for the mode. Padding is zero, which every Θ explains."""

    def __init__(self, modes: Sequence[tuple[ModeData, NoiseSet, Solver]], counts: Array) -> None:
        samples, noises, self._solvers = zip(*modes, strict=True)
        (regressors, longest), outputs = samples[0].X.shape, len(samples[0].Y)
        self.X, self.Y = (np.zeros((len(modes), rows, longest)) for rows in (regressors, outputs))
        for k, (data, count) in enumerate(zip(samples, counts.tolist(), strict=True)):
            self.X[k, :, :count], self.Y[k, :, :count] = data.X, data.Y
        self.counts = counts
        self.half = np.array([noise.half_width for noise in noises])[:, :, None]
        self.centre = np.array([noise.centre for noise in noises])[:, :, None]
        if self.centre.any():
            self.Y -= self.centre * (np.arange(longest) < counts[:, None, None])

    def solve(self, tolerances: Tolerances) -> tuple[Array, Array]:
        """Each mode's Θ, and flags for those that are verified minimisers."""
        regressors, ceiling = self.X.shape[1], 1 + tolerances.negligible
        whitening = whiten_stack(self.X, self.Y, self.centre, self.half, self.counts)
        origin, basis, size, plain = whitening
        # With an allowance that no sample feels, the check of a round is the verification too.
        rate = allowance_rate(regressors, EPSILON) + slack_rate(regressors)
        todo = np.flatnonzero(plain & (rate * size <= tolerances.negligible))
        programs = self._programs(origin, basis)
        thetas, settled = origin.copy(), np.zeros_like(plain)
        for _ in range(_MOST_ROUNDS):
            z = self._minimise(programs, todo)
            thetas[todo] = origin[todo] + self.half[todo] * (z @ basis[todo].swapaxes(1, 2))
            gauges = self._residuals(thetas, slice(None) if len(todo) == len(thetas) else todo)
            settled[todo] = done = np.abs(gauges, gauges).max(axis=(1, 2), initial=0.0) <= ceiling
            todo, broken = todo[~done], gauges[~done] > ceiling
            # A mode that breaks what it was shown, or has NaN for Θ, has a solver that failed.
            going_on = broken.any(axis=(1, 2)) & ~(broken & programs.shown[todo]).any(axis=(1, 2))
            programs.shown[todo] |= broken
            if not len(todo := todo[going_on]):
                break
        return thetas, settled

    def _programs(self, origin: Array, basis: Array) -> _Programs:
        regressors, middle = self.X.shape[1], self._residuals(origin, slice(None))
        depths = _DEPTH_SHARE * np.reshape(screen_depth(regressors, self.counts), (-1, 1, 1))
        # A floor above zero leaves the padding out.
        shown = np.abs(middle) > np.maximum(1 - depths, 0.0)
        q = np.zeros(origin.shape)
        if self.centre.any():
            # The loss is not centred on W, as the origin is.
            q -= self.centre / self.half * (self.X.sum(axis=2)[:, None] @ basis)
        return _Programs(q, (self.X.swapaxes(1, 2) @ basis).reshape(-1, regressors), middle, shown)

    def _residuals(self, thetas: Array, modes: slice | Array) -> Array:
        residuals: Array = thetas[modes] @ self.X[modes]
        np.subtract(self.Y[modes], residuals, residuals)
        residuals *= np.reciprocal(self.half[modes])
        return residuals

    def _minimise(self, programs: _Programs, modes: Array) -> Array:
        """The z of each of `modes` under the samples shown; NaN where its solver failed."""
        (_, outputs, regressors), longest = programs.q.shape, programs.shown.shape[2]
        together = outputs if outputs * regressors <= _MOST_TOGETHER else 1
        row, sample = np.divmod(np.flatnonzero(programs.shown[modes]), longest)
        mode, output = modes.take(row // outputs), row % outputs
        middle = programs.middle.take((mode * outputs + output) * longest + sample)
        lower, upper, growth = middle - 1, middle + 1, np.ones(len(row))
        # Each constraint has zeros for the other outputs of its program.
        G = np.zeros((len(row) * together, regressors))
        places = np.arange(0, len(G), together) + output % together
        G[places] = programs.whitened.take(mode * longest + sample, 0)
        G = G.reshape(len(row), together * regressors)
        ends = row.searchsorted(np.arange(0, len(modes) * outputs + 1, together)).tolist()
        P, q = unit_loss(G.shape[1])[0], programs.q[modes].reshape(-1, G.shape[1])
        z, owners = np.full(q.shape, np.nan), np.repeat(modes, outputs // together).tolist()
        for k, (start, end) in enumerate(pairwise(ends)):
            own = slice(start, end)
            constraints = Constraints(G[own], lower[own], upper[own], growth[own], sample[own])
            try:
                z[k] = self._solvers[owners[k]].solve(P, q[k], constraints).x
            except BackendError:
                continue
        return z.reshape(len(modes), outputs, regressors)
