"""The shape of a noise set, in the one form that the engine and the judges of answers read."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, norms


class Geometry(NamedTuple):
    """W is facets @ u <= 1 and ‖rounder @ u‖ <= 1, where u = (w − centre) / half_width.

    Its *faces* are the curved surface, if it has one, and then the facets.
    """

    facets: Array
    """k×d, where k may be zero."""
    rounder: Array | None = None
    """r×d; None if W is a polytope."""

    @property
    def curved(self) -> bool:
        return self.rounder is not None

    @property
    def normals(self) -> Array:
        """A row for each face. The curved one's bounds the entries of all its tangents."""
        if self.rounder is None:
            return self.facets
        return np.vstack([norms(self.rounder, axis=0), self.facets])

    def face_gauges(self, u: Array) -> Array:
        """For each face and each column of the d×n `u`, the factor on W that the face needs."""
        flat: Array = self.facets @ u
        if self.rounder is None:
            return flat
        rounded = self.rounder @ u
        lengths = np.sqrt(np.einsum("ij,ij->j", rounded, rounded))
        if lengths.max(initial=0.0) == np.inf:
            lengths = norms(rounded, axis=0)
        return np.vstack([lengths, flat]) if len(flat) else lengths[None]

    def outward(self, u: Array, faces: Array) -> Array:
        """For each row of `u`, the n with n @ u <= 1 that stands for its one of `faces`: the facet
        itself, or the tangent plane that faces the point."""
        normals: Array = self.normals[faces]
        if self.rounder is not None:
            rounded = u[faces == 0] @ self.rounder.T
            normals[faces == 0] = rounded / norms(rounded)[:, None] @ self.rounder
        return normals
