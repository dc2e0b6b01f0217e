"""What the policies share: an online estimator for each mode, and the proofs that it gives."""

import copy
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

from setmember.arrays import Array, spectral_radii
from setmember.model import checks
from setmember.model.errors import InconsistentData, InputError
from setmember.model.noise import NoiseSet
from setmember.model.storable import StoredDifferentlyBefore
from setmember.online.estimator import OnlineEstimator
from setmember.sets.dynamics.poles import Poles, Verdict

_MOST_MODES = 10_000
"""Each mode has an estimator, and each must be tried several times."""


class Bandit(StoredDifferentlyBefore, ABC):
    """Chooses the mode p of x[t+1] = A_p x[t] + w, where no A_p is known. Modes count from 0.

    `noise` is one set for all modes, or a dict of them by mode. With `check=False` you vouch
    for the model and for W; otherwise a mode whose data refute them gets no verdict.
    """

    def __init__(self, modes: int, noise: Any, *, seed: Any = 0, check: bool = True) -> None:
        self.modes = checks.whole_number(modes, "modes", 1)
        if self.modes > _MOST_MODES:
            raise InputError(f"A bandit takes at most {_MOST_MODES:,} modes, not {modes:,}.")
        self._noise = [checks.for_mode(noise, mode, "noise") for mode in range(self.modes)]
        for each in self._noise:
            if not isinstance(each, NoiseSet):
                raise InputError(f"A bandit needs a noise set, such as sm.Box(0.5), not {each!r}.")
        self._rng, self.check = checks.generator(seed), checks.flag(check, "check")
        self.estimators: tuple[OnlineEstimator, ...] = ()
        """One for each mode, from the first observation on, which gives the state's dimension."""
        self._verdicts: list[tuple[int, Verdict]] = [(0, "undecided")] * self.modes
        self._radii: dict[int, float] = {}
        self._choice: int | None = None

    def select(self) -> int:
        """The mode to apply now. The answer stands until the next observation."""
        if self._choice is None:
            self._choice = self._choose()
        return self._choice

    def observe(self, mode: int, x: Any, y: Any) -> None:
        """Records that `mode`, whether selected or not, took the state from `x` to `y`.

        If no matrix explains this step and the mode's earlier ones, it raises InconsistentData,
        whose `samples` count that mode's observations, and records nothing.
        """
        mode = self._known_mode(mode)
        before, after = _states(x, y, self.estimators[0].layout.outputs if self.estimators else 0)
        size = len(before)
        estimators = self.estimators or tuple(
            OnlineEstimator(size, size, noise, check=self.check) for noise in self._noise
        )
        try:
            # The caller's own arrays, as their type tells how coarsely they were rounded.
            estimators[mode].update(x, y)
        except InconsistentData as conflict:
            raise InconsistentData(mode, conflict.samples, conflict.scale, True) from None
        self.estimators, self._choice = estimators, None
        self._radii.pop(mode, None)
        self._learn(mode, before, after)

    @property
    def counts(self) -> list[int]:
        """How often each mode has been observed."""
        return [estimator.count for estimator in self.estimators] or [0] * self.modes

    @property
    def radii(self) -> Array:
        """The spectral radius of each mode's estimate; NaN until the mode is observed."""
        return np.array([self._radius(mode) for mode in range(self.modes)])

    @property
    def proved_stable(self) -> list[int]:
        """The modes for which every matrix that fits the observations is stable."""
        hopeful = (mode for mode in range(self.modes) if self._may_be(mode, "stable"))
        return [mode for mode in hopeful if self.stability(mode) == "stable"]

    def stability(self, mode: int) -> Verdict:
        """What the observations prove of `mode`. A proof is sought only when asked for."""
        mode = self._known_mode(mode)
        tried_at, verdict = self._verdicts[mode]
        # A feasible set only shrinks, so a proof holds for good.
        if verdict == "undecided" and tried_at < self.counts[mode]:
            verdict = self._proved(mode)
            self._verdicts[mode] = self.counts[mode], verdict
        return verdict

    @abstractmethod
    def _choose(self) -> int: ...

    def _learn(self, mode: int, x: Array, y: Array) -> None:
        """For what a policy keeps beside the estimators."""

    def _proved(self, mode: int) -> Verdict:
        """The model is checked only when there is a verdict to withhold."""
        members = self.estimators[mode].set
        with np.errstate(all="ignore"):
            verdict = Poles(members.plants).stability()
        return "undecided" if verdict == "undecided" or members.refutation else verdict

    def _may_be(self, mode: int, verdict: Verdict) -> bool:
        """The estimate is a member of the set, so no proof can go against it."""
        return (self._radius(mode) < 1) == (verdict == "stable")

    def _radius(self, mode: int) -> float:
        if mode not in self._radii and self.counts[mode]:
            self._radii[mode] = float(spectral_radii(self.estimators[mode].theta))
        return self._radii.get(mode, np.nan)

    def _known_mode(self, mode: Any) -> int:
        if checks.whole_number(mode, "mode", 0) >= self.modes:
            raise InputError(f"mode must be from 0 to {self.modes - 1}, not {mode}.")
        return int(mode)

    def __copy__(self) -> Self:
        """A bandit of its own, which shares no estimator and no random stream with this one."""
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.modes} modes, observed {self.counts} times>"


def _states(x: Any, y: Any, size: int) -> tuple[Array, Array]:
    before, after = (np.atleast_1d(checks.finite_array(*given)) for given in ((x, "x"), (y, "y")))
    if not before.size or not before.shape == after.shape == (size or before.size,):
        shape = f"shape ({size},)" if size else "the same length"
        raise InputError(
            f"x and y must be single states of {shape}, not {before.shape} and {after.shape}."
        )
    return before, after
