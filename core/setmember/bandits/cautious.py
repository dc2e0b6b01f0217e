"""A policy that keeps the state small while it looks for the stable mode."""

from typing import Any

from setmember.arrays import Array
from setmember.bandits.bandit import Bandit
from setmember.bandits.beliefs import Beliefs
from setmember.sets.dynamics.poles import Verdict

# Observations per state before the first attempt at a proof. Earlier ones nearly always fail.
_FIRST_PROOF = 8


class CautiousBandit(Bandit):
    """Takes the mode with the least (odds of being unstable) × (a power of the next size).

    That is a guess, and the feasible sets overrule it: a mode proved unstable is never taken
    again, and one proved stable is never left. Should every mode be proved unstable, it takes
    the smallest estimated spectral radius.
    """

    def __init__(self, modes: int, noise: Any, *, seed: Any = 0, check: bool = True) -> None:
        super().__init__(modes, noise, seed=seed, check=check)
        self._beliefs: Beliefs | None = None
        self._candidates = list(range(self.modes))
        self._latest = 0
        self._attempts: dict[tuple[int, Verdict], int] = {}
        """How many observations the mode had when that verdict was last sought."""

    def _learn(self, mode: int, x: Array, y: Array) -> None:
        if self._beliefs is None:
            self._beliefs = Beliefs([estimator.noise for estimator in self.estimators], self._rng)
        self._beliefs.add(mode, x, y)
        self._latest = mode

    def _choose(self) -> int:
        if self._beliefs is None:
            return 0
        while self._candidates:
            best = min(self._candidates, key=self._beliefs.risk)
            if best != self._latest and self._proves(self._latest, "stable"):
                self._candidates = [self._latest]
            elif self._proves(best, "unstable"):
                self._candidates.remove(best)
            else:
                return best
        return int(self.radii.argmin())

    def _proves(self, mode: int, verdict: Verdict) -> bool:
        """A proof is dear, so it is sought again only once the mode's observations have doubled."""
        estimator = self.estimators[mode]
        due = 2 * self._attempts.get((mode, verdict), 0) or _FIRST_PROOF * estimator.layout.outputs
        if estimator.count < due:
            return False
        self._attempts[mode, verdict] = estimator.count
        # Not from what `stability` remembers, or the user's questions could change the choices.
        return self._may_be(mode, verdict) and self._proved(mode) == verdict
