"""Where the noise ends: the smallest W that fits, and the margin to put on it.

A sample's *gauge* is the factor on W that holds its residual. A *part* is one output of a box, or
all the outputs of any other W. Arrays here have an entry or a row for each part.
"""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, spectral_radii
from setmember.backends.registry import registry
from setmember.engine.prepare import prepare
from setmember.engine.prepared import Prepared
from setmember.engine.smallest_scale import SmallestScale
from setmember.engine.solving.backend_solver import BackendSolver
from setmember.estimation.backend_point import backend_point
from setmember.estimation.residual_tests import chi_square_limit
from setmember.model.layout import Layout

TAIL = 16
"""The margin is measured on this many residuals beyond those that a fit can place at will."""
_FALSE_SOFT_RATE = 0.01
"""How often a sharp edge is taken for a soft one, which costs width and no guarantee."""
_STANDARD_ERRORS = 2.0
"""For each unit of margin, on a residual of least squares."""
_EXPLOSIVE_GROWTH = 1e4


class Edge(NamedTuple):
    """The minimax fit, in factors on the W that its problem was made with."""

    smallest: Array
    theta: Array
    gauges: Array
    unknowns: Array
    reference: Array
    """The gauges of least squares, held to the prior."""
    soft: Array
    """Whether the largest residuals are stragglers, which mislead a fit that follows them."""

    def with_margin(self, margin: float) -> Array:
        """The factor that "auto" chooses."""
        at_edge = self.smallest + margin * edge_gap(self.smallest, self.gauges, self.unknowns)
        covering = covering_scale(self.reference, self.unknowns, margin)
        return np.where(self.soft, np.maximum(at_edge, covering), at_edge)


def find_edge(minimax: SmallestScale, layout: Layout) -> Edge:
    prepared, theta = minimax.prepared, minimax.theta
    own, reference = gauges(prepared, theta), gauges(prepared, _least_squares(minimax))
    unknowns = unknowns_per_part(prepared, len(own))
    soft = _far_from_least_squares(own, reference, unknowns, len(theta) // len(own))
    # On exploding data it is least squares that strays.
    soft &= not explodes(prepared, layout)
    return Edge(np.array(minimax.scales), theta, own, unknowns, reference, soft)


def edge_gap(largest: Array, gauges: Array, unknowns: Array) -> Array:
    """From the largest gauge down to the (p + 16)-th, with p unknowns; more if p is large.

    The gap from the smallest bound to the true one is of the order of the gaps between the largest
    residuals, whatever the shape of the noise near its edge. It spans about p + 1 of them.
    """
    count = gauges.shape[1]
    ranks = np.minimum(unknowns + TAIL, count)
    tail = [np.partition(row, -rank)[-rank] for row, rank in zip(gauges, ranks, strict=True)]
    # Quantised residuals can tie, so the gap counts as at least half of a uniform noise's.
    gap: Array = np.maximum(largest - tail, largest * min(TAIL / count, 1.0) / 2)
    gap *= np.maximum((unknowns + 1) / TAIL, 1.0)
    return gap


def covering_scale(gauges: Array, unknowns: Array, margin: float) -> Array:
    """Holds every residual of least squares, with room for the error of least squares itself."""
    standard_error = np.sqrt(np.einsum("kn,kn->k", gauges, gauges) * unknowns) / gauges.shape[1]
    scale: Array = gauges.max(axis=1) + _STANDARD_ERRORS * margin * standard_error
    return scale


def gauges(prepared: Prepared, theta: Array) -> Array:
    """Of each sample's residual, less its rounding allowance."""
    found = prepared.gauges(theta)
    np.maximum(found, 0.0, out=found)
    return found if prepared.stretch is None else found * prepared.stretch[: len(found), None]


def unknowns_per_part(prepared: Prepared, parts: int) -> Array:
    ranks = np.array([frame.basis.shape[1] for frame in prepared.frames])
    return ranks if parts == len(ranks) else ranks.sum(keepdims=True)


def spectral_radius(prepared: Prepared, layout: Layout) -> float:
    """Of least squares; zero if Θ holds no state matrix."""
    return float(spectral_radii(layout.state_matrix(prepared.origin))) if layout.order else 0.0


def explodes(prepared: Prepared, layout: Layout) -> bool:
    """Whether the outputs grow so fast that least squares can stay biased for ever."""
    sizes = np.abs(prepared.data.Y)
    early = sizes[:, : max(prepared.count // 20, 1)].max(axis=1) + prepared.noise.half_width
    grows = (sizes.max(axis=1) > _EXPLOSIVE_GROWTH * early).any()
    return bool(grows) and spectral_radius(prepared, layout) > 1


def default_solver(prepared: Prepared) -> BackendSolver:
    """The bound and the checks do not depend on the backend that the user chose."""
    return BackendSolver(registry.backend("daqp"), prepared.tolerance, {})


def _far_from_least_squares(own: Array, reference: Array, unknowns: Array, outputs: int) -> Array:
    """Whether the minimax Θ lies outside the confidence region of least squares (Hausman's test).

    At a sharp edge it is the better of the two, so they differ by the error of least squares.
    """
    least = np.square(reference).sum(axis=1)
    excess = np.square(own).sum(axis=1) - least
    freedom = np.maximum(outputs * np.count_nonzero(reference, axis=1) - unknowns, 1)
    far: Array = excess > chi_square_limit(unknowns, _FALSE_SOFT_RATE) * least / freedom
    return far


def _least_squares(minimax: SmallestScale) -> Array:
    prepared, prior = minimax.prepared, minimax.prepared.data.prior
    if prior is None or (prepared.origin == prepared.origin.clip(prior.lower, prior.upper)).all():
        return prepared.origin
    # No residual of least squares exceeds the norm of another Θ's, so this W never binds.
    scale = 1 + 2 * float(np.linalg.norm(gauges(prepared, minimax.theta), axis=1).max())
    loose = prepare(prepared.data, prepared.noise.scaled(scale), prepared.tolerance)
    return backend_point(loose, 0, default_solver(loose)).theta
