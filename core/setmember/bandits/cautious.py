"""A policy that keeps the state small while it looks for the stable mode."""

from typing import Any

from setmember.arrays import Array
from setmember.bandits.bandit import Bandit
from setmember.bandits.beliefs import Beliefs
from setmember.sets.stability import Verdict


class CautiousBandit(Bandit):
    """Takes the mode with the least (odds of being unstable) × (squared size of the next state).

    That is a guess, and proofs overrule it. Each time a mode's observations have doubled, its
    feasible set is examined: a mode proved unstable is dropped, and one proved stable is kept for
    good. Should every mode be proved unstable, it takes the smallest estimated spectral radius.
    """

    def __init__(self, modes: int, noise: Any, *, seed: Any = 0) -> None:
        super().__init__(modes, noise, seed=seed)
        self._beliefs: Beliefs | None = None
        self._kept: int | None = None
        # Apart from what `stability` has found, so that asking for a proof changes no choice.
        self._examined: list[tuple[int, Verdict]] = [(0, "undecided")] * self.modes

    def _learn(self, mode: int, x: Array, y: Array) -> None:
        if self._beliefs is None:
            self._beliefs = Beliefs([estimator.noise for estimator in self.estimators], self._rng)
        self._beliefs.add(mode, x, y)

    def _choose(self) -> int:
        if self._beliefs is None:
            return 0
        if self._kept is not None:
            return self._kept
        verdicts = [self._examine(mode) for mode in range(self.modes)]
        if "stable" in verdicts:
            # Only ever the first, as switching between stable modes can be unstable.
            self._kept = verdicts.index("stable")
            return self._kept
        if undecided := [mode for mode, verdict in enumerate(verdicts) if verdict == "undecided"]:
            return min(undecided, key=self._beliefs.risk)
        return int(self.radii.argmin())

    def _examine(self, mode: int) -> Verdict:
        estimator = self.estimators[mode]
        count, verdict = self._examined[mode]
        if verdict == "undecided" and estimator.count >= 2 * max(count, estimator.layout.outputs):
            verdict = estimator.set.stability()
            self._examined[mode] = estimator.count, verdict
            if verdict != "undecided":
                self._verdicts[mode] = estimator.count, verdict
        return verdict
