"""Algorithm 1 of Hespanhol and Aswani."""

from setmember.bandits.bandit import Bandit


class GreedyBandit(Bandit):
    """Tries each mode once, in order; from then on takes the smallest estimated spectral radius.

    While no estimate is stable, it draws a mode uniformly at random.
    """

    def _choose(self) -> int:
        if 0 in self.counts:
            return self.counts.index(0)
        radii = self.radii
        return int(radii.argmin() if radii.min() < 1 else self._rng.integers(self.modes))
