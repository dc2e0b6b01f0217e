"""Two ways to enclose the members' state matrices: in a box, and round the slowest poles."""

import numpy as np

from setmember.arrays import Array
from setmember.sets.dynamics.circles import PoleEnclosure
from setmember.sets.dynamics.plants import ROUNDING, AxesBox, Plants, inverses

# Eigenvectors this close to dependent belong to one repeated pole, which cannot be tracked.
_WORST_CONDITION = 1e7


def in_box(plants: Plants, box: AxesBox | None) -> PoleEnclosure | None:
    """Loose by the box's corners, but indifferent to repeated poles."""
    if box is None:
        return None
    A = plants.layout.state_matrix(box.centre)
    error = ROUNDING * plants.order * (np.abs(A).max() + box.reach.max())
    centre, entry = box.axes.T @ A @ box.axes, box.axes[: plants.outputs].T
    return PoleEnclosure(np.linalg.eigvals(A), centre, entry, box.reach, np.empty((0, 4)), error)


def round_slowest_poles(plants: Plants, box: AxesBox | None) -> PoleEnclosure | None:
    """Exact to first order in the size of the set, if the slowest poles are distinct."""
    if box is None:
        return None
    A, order = plants.layout.state_matrix(box.centre), plants.order
    poles = _worth_tracking(A, box)
    paired = poles.imag > 0
    left, _, right = np.linalg.svd(A - poles[:, None, None] * np.eye(order))
    left, right = (
        _real_if_alone(left[:, :, -1], paired),
        _real_if_alone(right[:, -1].conj(), paired),
    )
    tracked = len(poles) + np.count_nonzero(paired)
    # The other poles' invariant subspace is what the tracked left eigenvectors do not see.
    unseen = np.linalg.svd(np.vstack([left.real, left[paired].imag]))[2][tracked:]
    others = plants.own_axes(unseen.T).T
    basis = np.vstack([right, right[paired].conj(), others]).T
    condition = np.linalg.cond(basis)
    if not condition < _WORST_CONDITION:
        return None

    solved = np.linalg.solve(basis, np.hstack([A @ basis, np.eye(order, plants.outputs)]))
    centre, entry = solved[:, :order], solved[:, order:]
    reach = _reach(plants, box.centre, np.vstack([right, others]))
    reach = np.vstack([reach[: len(poles)], reach[: len(poles)][paired], reach[len(poles) :]]).T
    shifts = _shifts(plants, box.centre, poles, entry[: len(poles)], right)
    shifts = np.vstack([shifts, shifts[paired][:, [0, 1, 3, 2]]])
    if not (np.isfinite(reach).all() and np.isfinite(shifts).all()):
        return None

    poles, rest = np.append(poles, poles[paired].conj()), centre[tracked:, tracked:].real
    kept = np.diag(np.append(poles, np.zeros(order - tracked)))
    kept[tracked:, tracked:] = rest
    size = np.abs(A).max() + np.abs(centre).max() + np.abs(entry).max() * reach.max()
    error = np.abs(centre - kept).max() + ROUNDING * order * condition * size
    poles = np.append(poles, np.linalg.eigvals(rest))
    return PoleEnclosure(poles, rest, entry, reach, shifts, float(error))


def _worth_tracking(A: Array, box: AxesBox) -> Array:
    """The slowest pole, and distinct ones that may overtake it; one of each conjugate pair."""
    poles, right = np.linalg.eig(A)
    left = inverses(right)[:, : len(box.reach)]
    moves = np.einsum("ir,ri->i", np.abs(left), box.reach @ np.abs(box.axes.T @ right))
    sizes, slowest = np.abs(poles), np.abs(poles).argmax()
    gaps = np.abs(poles[:, None] - poles) + np.diag(np.full(len(poles), np.inf))
    rivals = (sizes + moves > sizes[slowest] - moves[slowest]) & (moves < gaps.min(axis=1))
    wanted = rivals | (poles == poles[slowest]) | (poles == poles[slowest].conj())
    return np.asarray(poles[wanted & (poles.imag >= 0)], dtype=complex)


def _real_if_alone(vectors: Array, paired: Array) -> Array:
    """A real pole's eigenvector is real, once its arbitrary phase is taken out."""
    turned = vectors * np.exp(-0.5j * np.angle((vectors * vectors).sum(axis=1, keepdims=True)))
    return np.asarray(np.where(paired[:, None], turned, turned.real))


def _reach(plants: Plants, centre: Array, vectors: Array) -> Array:
    """Bounds on |(Θ − centre) @ v| for complex vectors v."""
    parts = np.stack([vectors.real, vectors.imag])
    lower, upper = plants.row_ranges(parts)
    middle = parts @ centre.T
    return np.asarray(np.hypot(*np.maximum(upper - middle, middle - lower)))


def _shifts(plants: Plants, centre: Array, poles: Array, left: Array, right: Array) -> Array:
    """The range of left'(Θ − centre) right, along and across each pole's own direction."""
    turns = np.exp(-1j * np.angle(poles))[:, None] * np.array([1, -1, -1j, 1j])
    directions = np.einsum("ks,kr,kc->ksrc", turns, left, right).real
    directions[poles.imag == 0, 2:] = 0
    # The path from the centre to a member starts at no shift, so that must be inside too.
    shifts: Array = plants.support(directions) - (directions * centre).sum(axis=(2, 3))
    return shifts.clip(0)
