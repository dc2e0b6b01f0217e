"""The interface of every set of Θ. Queries are written on it, so they work on any kind of set."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array
from setmember.engine.solving.solver import Solver
from setmember.model.errors import InputError


class Extremes(NamedTuple):
    """How far a set goes in each of k directions."""

    values: Array
    """Proved upper bounds; inf where the set is unbounded."""
    points: Array | None = None
    """Members that reach the finite bounds, if the set can name them. All are measured from one
    point of the set's choosing, so that their differences keep their digits."""


class ThetaSet(ABC):
    """A set of d×p matrices Θ. A new kind needs `shape`, `support` and `contains`.

    The other methods have defaults, to be overridden where the set can do better. Arguments are
    finite float arrays of the right shape, and numpy's warnings are off: `FeasibleSet` sees to it.
    """

    shape: tuple[int, int]

    @abstractmethod
    def support(self, directions: Array) -> Array:
        """For each C of a k×d×p stack, a proved upper bound on sum(C * Θ); inf if there is none."""

    @abstractmethod
    def contains(self, theta: Array) -> bool:
        """Whether the d×p `theta` is a member."""

    def extremes(self, directions: Array) -> Extremes:
        """`support`, with the members that reach it."""
        return Extremes(self.support(directions))

    def row_support(self, row: int, directions: Array) -> Array:
        """For each c of a k×p stack, a proved upper bound on c @ Θ[row]."""
        stack = np.zeros((len(directions), *self.shape))
        stack[:, row] = directions
        return self.support(stack)

    def row_axes(self, row: int) -> Array:
        """A p×r hint: Θ[row] ranges over about a ball's image under it, up to one factor.

        Its singular vectors are the directions that the data pin worst and best, so a box along
        them is tight. No guarantee may rest on it.
        """
        return np.eye(self.shape[1])

    def bounds(self) -> tuple[Array, Array]:
        """Proved lower and upper limits on each entry."""
        outputs, regressors = self.shape
        both_ways = np.vstack([-np.eye(regressors), np.eye(regressors)])
        limits = np.array([self.row_support(row, both_ways) for row in range(outputs)])
        return -limits[:, :regressors], limits[:, regressors:]

    def factors(self) -> "list[ThetaSet]":
        """Sets of consecutive rows of Θ, of which this one is the product."""
        return [self]

    def row(self, row: int) -> "ThetaSet":
        """The set of one row of Θ."""
        if len(rows := self.factors()) < self.shape[0]:
            raise InputError(
                "This noise set or prior ties the rows of Θ together, so they have no sets of "
                "their own; use support() or bounds()."
            )
        return rows[row]

    def rounding(self, X: Array) -> Array | float:
        """For the p×k regressors X, how far rounding may move each output: d×k."""
        return 0.0

    def reading_error(self) -> Array:
        """For each row, how far sensor noise on y and on x may move y − Θx."""
        return np.zeros(self.shape[0])

    def using(self, solver: Solver) -> "ThetaSet":
        """The same set, with its linear programs solved by `solver`."""
        raise InputError("This kind of set is solved by the core alone, and takes no backend.")

    def halfspaces(self) -> tuple[Array, Array]:
        """G and g with G @ theta.ravel() <= g, and no redundant row."""
        raise InputError("This set has no list of half-spaces; use support() or bounds().")

    def vertices(self) -> Array:
        """The vertices, count×d×p."""
        raise InputError("This set has no list of vertices; use support() or bounds().")

    def sample(self, count: int, rng: "np.random.Generator") -> Array:
        """`count` members drawn about uniformly, count×d×p."""
        raise InputError("This set cannot be sampled; use support() or bounds().")
