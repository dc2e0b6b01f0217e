"""The simplex method for many objectives at once, over one polytope lower <= G x <= upper.

Each objective starts at the best vertex found so far, so it needs few pivots or none. Nothing here
is checked: the caller proves each bound from the multipliers.
"""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array

# So many ratios at a time stay in cache.
_ENTRIES = 1 << 17
_MOST_STARTS = 1024
# A multiplier this far below zero, on a unit objective, is worth a pivot.
_NEGATIVE = 1e-12
# An objective that ends outside has found a new face, and starts again at most so often.
_MOST_TRIES = 6
# For each unknown, so many of the nearest limits are heeded from the start.
_FIRST_FACES = 10
_WORST_CONDITION = 1e8
# A vertex that breaks a constraint by more is no start.
_OUTSIDE = 1e-10


class Vertices(NamedTuple):
    points: Array
    active: Array
    """The limits that meet at each point: 2i for the upper of row i, and 2i + 1 for the lower."""
    inverses: Array
    """Of those limits' outward normals: an objective times it gives their multipliers."""

    def take(self, chosen: Array | slice) -> "Vertices":
        return Vertices(*(field[chosen] for field in self))

    def put(self, chosen: Array, some: "Vertices") -> None:
        for field, values in zip(self, some, strict=True):
            field[chosen] = values

    def join(self, other: "Vertices") -> "Vertices":
        return Vertices(*map(np.concatenate, zip(self, other, strict=True)))

    def multipliers(self, objectives: Array) -> tuple[Array, Array]:
        """The rows of G at each point, and their multipliers: negative for a lower limit."""
        weights = (objectives[:, None] @ self.inverses)[:, 0].clip(0)
        return self.active // 2, weights * (1 - 2 * (self.active % 2))


class Simplex:
    """It keeps its vertices while constraints are added after the others."""

    def __init__(self, size: int) -> None:
        nothing = np.empty((0, size))
        self.starts = Vertices(nothing, nothing.astype(int), np.empty((0, size, size)))
        self._faces = np.empty(0, dtype=int)
        """The limits that pivots heed: those that some vertex has met or broken."""

    def constrain(self, G: Array, lower: Array, upper: Array) -> None:
        self._normals = np.stack([G, -G], axis=1).reshape(2 * len(G), -1)
        self._limits = np.column_stack([upper, -lower]).ravel()
        self.starts = self.starts.take(self._inside(self.starts.points))

    def add_start(self, x: Array, multipliers: Array) -> None:
        """From another solver's answer, if that is a plain vertex."""
        rows = np.flatnonzero(multipliers)
        active = 2 * rows + (multipliers[rows] < 0)
        if len(active) == len(x) and np.linalg.cond(self._normals[active]) < _WORST_CONDITION:
            inverse = np.linalg.inv(self._normals[active])
            self.starts = self.starts.join(Vertices(x[None], active[None], inverse[None]))
            # Most of the nearest limits are faces, and with them few edges go on for ever.
            slack = self._limits - self._normals @ self.starts.points.mean(axis=0)
            nearest = np.argsort(slack)[: min(_FIRST_FACES * len(x), np.isfinite(slack).sum())]
            self._faces = np.union1d(self._faces, np.append(active, nearest))

    def maximise(self, objectives: Array) -> tuple[Vertices, Array]:
        """The vertex reached for each objective, and its number, which is −1 if it is outside.

        Most equal vertices have the same number.
        """
        found = self.starts.take(np.zeros(len(objectives), dtype=int))
        numbers, tries = np.full(len(objectives), -1), np.zeros(len(objectives), dtype=int)
        of_starts, count = np.arange(len(self.starts.points)), len(self.starts.points)
        todo = np.arange(len(objectives))
        while len(todo):
            # Early batches are small, as later ones gain from the faces and starts that they find.
            some, todo = np.split(
                todo, [min(max(_ENTRIES // len(self._faces), 64), 32 + 4 * count)]
            )
            best = (objectives[some] @ self.starts.points.T).argmax(axis=1)
            reached, numbers[some] = self.starts.take(best), of_starts[best]
            moved = self._climb(objectives[some], reached)
            found.put(some, reached)
            inside = self._inside(reached.points[moved])
            new, outside = moved[inside], some[moved[~inside]]
            numbers[some[new]], numbers[outside] = np.arange(count, count := count + len(new)), -1
            tries[outside] += 1
            todo = np.append(todo, outside[tries[outside] < _MOST_TRIES])
            if len(self.starts.points) < _MOST_STARTS:
                new = new[np.unique(np.sort(reached.active[new]), axis=0, return_index=True)[1]]
                self.starts = self.starts.join(reached.take(new))
                of_starts = np.append(of_starts, numbers[some[new]])
        return found, numbers

    def _inside(self, points: Array) -> Array:
        """Flags the points that break no limit. The limit that each other breaks most is a face."""
        excess = points @ self._normals.T
        excess -= self._limits
        worst = excess.argmax(axis=1)
        inside: Array = excess[np.arange(len(points)), worst] <= _OUTSIDE
        if len(broken := worst[~inside & np.isfinite(points).all(axis=1)]):
            self._faces = np.union1d(self._faces, broken)
        return inside

    def _climb(self, objectives: Array, vertices: Vertices) -> Array:
        """Pivots `vertices` in place along their steepest edges, and returns those that moved."""
        faces, origin = self._faces, self.starts.points[0]
        normals = self._normals[faces]
        limits = self._limits[faces] - normals @ origin
        # Single precision is enough to choose the face that is hit first, and twice as quick.
        table = np.vstack([-normals.T, limits]).astype(np.float32)
        place = np.zeros(len(self._limits), dtype=int)
        place[faces] = np.arange(len(faces))
        going, moved = np.arange(len(objectives)), None
        x, active, inverses = (field.copy() for field in vertices)
        for _ in range(10 * (len(origin) + 2)):
            weights = (objectives[:, None] @ inverses)[:, 0]
            if not (still := weights.min(axis=1) < -_NEGATIVE).all():
                vertices.put(going[~still], Vertices(x, active, inverses).take(~still))
                going, objectives, weights = going[still], objectives[still], weights[still]
                x, active, inverses = x[still], active[still], inverses[still]
            moved = going if moved is None else moved
            if not len(going):
                break
            each, lengths = np.arange(len(going)), np.einsum("kij,kij->kj", inverses, inverses)
            leaving = (weights / np.sqrt(lengths)).argmin(axis=1)
            back = inverses[each, :, leaving]
            shifted = np.ones((len(x), len(table)), np.float32)
            shifted[:, :-1] = x - origin
            # For each face, the speed towards it over the distance from it.
            closing = back.astype(np.float32) @ table[:-1]
            closing /= shifted @ table
            closing[each[:, None], place[active]] = -np.inf
            entering = closing.argmax(axis=1)
            # The new normal replaces the one that was left, which changes the inverse by rank one.
            row = (normals[entering][:, None] @ inverses)[:, 0]
            column = back / row[each, leaving, None]
            slack = limits[entering] - np.einsum("ki,ki->k", normals[entering], x - origin)
            x += column * slack[:, None]
            row[each, leaving] -= 1
            inverses -= np.einsum("ki,kj->kij", column, row)
            active[each, leaving] = faces[entering]
        assert moved is not None
        return moved
