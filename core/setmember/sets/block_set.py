"""The set of one block's rows of Θ: it turns each query into one on the coordinates z."""

import numpy as np

from setmember.arrays import Array
from setmember.engine.rounding import allowance
from setmember.engine.solving.solver import Solver
from setmember.engine.verify import obeys_prior
from setmember.model.errors import InputError
from setmember.sets import facets, interior
from setmember.sets.search import Found
from setmember.sets.support import Sessions, Support
from setmember.sets.theta_set import Extremes, ThetaSet

# A direction's part along a free one is rounding if it is below this share of its terms.
_TRACE = 1e-11
# A bound further than this share beyond its point leans on the radius, and so on every sample.
_LEANING = 1e-6


class BlockSet(ThetaSet):
    def __init__(self, sessions: Sessions, index: int) -> None:
        """The set of the block `index` of the problem that `sessions` are on."""
        self._support, self._index = Support(sessions, index), index
        self._block = self._support.block
        self._coordinates = self._block.coordinates
        self.shape = self._coordinates.origin.shape

    def support(self, directions: Array) -> Array:
        return self._maximise(directions).values

    def extremes(self, directions: Array) -> Extremes:
        values, points, _ = self._maximise(directions)
        return Extremes(values, (points @ self._coordinates.jacobian().T).reshape(directions.shape))

    def binding(self, directions: Array) -> tuple[Array, list[Array]]:
        """`support`, with the user's rows of the samples that prove each bound, given the prior.
        A bound that needs more than those is inf."""
        values, points, proofs = self._maximise(directions, proofs=True)
        assert proofs is not None
        in_z = self._flat(directions) @ self._coordinates.jacobian()
        reached = np.einsum("kij,kij->k", directions, self._coordinates.theta(points))
        room = _LEANING * np.linalg.norm(in_z, axis=1) + 4 * self._rounding_of(directions)
        on_outer_box = [(keys < -self._coordinates.origin.size).any() for keys in proofs]
        values[(values - reached > room) | np.array(on_outer_box, dtype=bool)] = np.inf
        data = self._support.sessions.prepared.data
        samples = (np.unique(keys[keys >= 0] // self._block.faces) for keys in proofs)
        return values, [np.array(data.user_rows(each), dtype=int) for each in samples]

    def row_axes(self, row: int) -> Array:
        axes: Array = self._coordinates.half[row] * self._coordinates.axes[row]
        return axes

    def contains(self, theta: Array) -> bool:
        if not obeys_prior(self._block, theta):
            return False
        near, rates = self._coordinates.without_free_part(theta), self._block.terms.allowance
        if self._explains(near, rates.widening):
            return True
        # What passes only by the rounding of this very check must not contradict the bounds.
        if not any(self._explains(each, rates.verifying) for each in (near, theta)):
            return False
        lower, upper = self.bounds()
        return bool(((lower <= theta) & (theta <= upper)).all()) or self._is_estimate(theta)

    def _explains(self, theta: Array, rate: float) -> bool:
        room = self._block.terms.tolerances.member * self._support.sessions.prepared.noise.width
        return bool(self._block.gauges(theta, rate).max() - 1 <= room)

    def _is_estimate(self, theta: Array) -> bool:
        sessions = self._support.sessions
        if sessions.member is None:
            return False
        return np.array_equal(theta, sessions.prepared.split(sessions.member)[self._index])

    def bounds(self) -> tuple[Array, Array]:
        entries = np.eye(self.shape[0] * self.shape[1]).reshape(-1, *self.shape)
        limits = self.support(np.concatenate([-entries, entries])).reshape(2, *self.shape)
        limits[0] *= -1
        if (prior := self._coordinates.prior) is not None:
            limits = limits.clip(prior.lower, prior.upper)
        return limits[0], limits[1]

    def rounding(self, X: Array) -> Array:
        # The next y is rounded as the earlier ones were, and is at most M|x| + |w| in size.
        noise = self._support.sessions.prepared.noise
        own = slice(self._index, self._index + self.shape[0])
        largest_noise = np.maximum(np.abs(noise.lower), np.abs(noise.upper))[own, None]
        rate = self._block.terms.allowance.rate
        return allowance(rate, 2 * self._coordinates.magnitude, X, largest_noise)

    def halfspaces(self) -> tuple[Array, Array]:
        return facets.halfspaces(self._support)

    def vertices(self) -> Array:
        self._require_bounded("list of vertices")
        return facets.vertices(self._support)

    def sample(self, count: int, rng: "np.random.Generator") -> Array:
        self._require_bounded("uniform sample")
        members = self._coordinates.theta(interior.uniform_points(self._support, count, rng))
        prior = self._coordinates.prior
        return members if prior is None else members.clip(prior.lower, prior.upper)

    def using(self, solver: Solver) -> "BlockSet":
        return BlockSet(self._support.sessions.using(solver), self._index)

    def _flat(self, directions: Array) -> Array:
        return directions.reshape(len(directions), self.shape[0] * self.shape[1])

    def _maximise(self, directions: Array, proofs: bool = False) -> Found:
        coordinates, flat = self._coordinates, self._flat(directions)
        in_z = flat @ coordinates.jacobian()
        unseen = self._along_free(directions, in_z)
        finite = np.flatnonzero(unseen < np.inf)
        found = Found.blank(np.zeros(len(flat)), in_z.shape, proofs)
        found.put(finite, self._support.of(in_z[finite], proofs=proofs))
        values = found.values + unseen + flat @ coordinates.origin.ravel()
        values += self._rounding_of(directions)
        values[np.isnan(values)] = np.inf
        return found._replace(values=values)

    def _rounding_of(self, directions: Array) -> Array:
        """Of each direction's product with any member."""
        sizes = self._block.terms.allowance.slack * self._coordinates.magnitude.ravel()
        rounding: Array = np.abs(self._flat(directions)) @ sizes
        return rounding

    def _along_free(self, directions: Array, in_z: Array) -> Array:
        """What the free directions add outside z: inf, or a trace of rounding, which is then
        cleared from `in_z`."""
        coordinates, added = self._coordinates, np.zeros(len(directions))
        trace = max(_TRACE, 4 * self._block.terms.allowance.rate)
        for j, (frame, span) in enumerate(zip(coordinates.frames, coordinates.spans, strict=True)):
            if not frame.null.size:
                continue
            along = np.abs(directions[:, j] @ frame.null)
            real = along > trace * (np.abs(directions[:, j]) @ np.abs(frame.null))
            reach = (coordinates.magnitude[j][:, None] / np.abs(frame.null)).min(axis=0)
            added += np.where(real, 0.0, along) @ reach
            if coordinates.free[span].any():
                in_z[:, span.start + frame.basis.shape[1] : span.stop] *= real
            else:
                added[real.any(axis=1)] = np.inf
        return added

    def _require_bounded(self, wanted: str) -> None:
        free = any(frame.null.size for frame in self._coordinates.frames)
        if free and np.isinf(self.bounds()).any():
            raise InputError(
                f"The set is unbounded, as the data do not determine Θ, so it has no {wanted}; "
                "use bounds() or halfspaces(), or add a prior."
            )
