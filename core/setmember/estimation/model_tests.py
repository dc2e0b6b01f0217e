"""The tests of a model against its data. A bound that only just fits can hide a wrong model."""

from collections.abc import Callable, Iterator

import numpy as np

from setmember.arrays import Array
from setmember.engine.prepare import prepare
from setmember.engine.prepared import Prepared
from setmember.engine.smallest_scale import smallest_scale
from setmember.estimation.edge import (
    TAIL,
    covering_scale,
    explodes,
    find_edge,
    gauges,
    spectral_radius,
    unknowns_per_part,
)
from setmember.estimation.noise_bound import informative, samples_needed
from setmember.estimation.residual_tests import (
    Finding,
    Residuals,
    failed_tests,
    may_wander,
    orthonormal,
)
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData
from setmember.model.noise import NoiseSet

_STRETCHES, _STRETCH = 50, 2000
"""The residuals tested of a long record: enough to show a correlation of 0.02."""
_RESOLUTION = 1e-6
"""Factors on W that differ by less count as equal."""


def failed_model_tests(
    prepared: Prepared, layout: Layout, margin: float, smallest: Callable[[], Array]
) -> Iterator[Finding]:
    """The tests that the model may have failed, each with flags for the outputs that did.

    Args:
        prepared: The samples, with the W in use.
        layout: What the regressors stand for.
        margin: That of "auto".
        smallest: Gives the smallest factor on W that fits each part; it is seldom needed.
    """
    samples = np.flatnonzero(informative(prepared))
    needed = samples_needed(layout.regressors)

    def needs_less(data: ModeData) -> Array:
        # Each subset and each output can raise a false alarm, so they get twice the margin.
        minimax = smallest_scale(prepare(data, prepared.noise, prepared.tolerance))
        less = find_edge(minimax, layout).with_margin(2 * margin) < smallest() - _RESOLUTION
        return np.broadcast_to(less, layout.outputs)

    if len(samples) >= needed and not explodes(prepared, layout):
        yield from failed_tests(
            _residuals(prepared, layout, _stretches(samples)),
            layout,
            lambda: may_wander(spectral_radius(prepared, layout), prepared.count),
        )
    if prepared.data.prior is not None and prepared.count >= needed:
        yield Finding(
            needs_less(prepared.data._replace(prior=None)),
            "For {}, a much smaller bound fits without the prior: likely a prior that is wrong.",
        )
    if len(samples) >= 2 * needed:
        for own, other, half in _calmer_halves(prepared, samples):
            if (short := needs_less(prepared.data.take(half))).any():
                yield Finding(
                    short,
                    f"For {{}}, the set fitted to the {own} half of the samples does not survive "
                    f"the {other}: likely an outlier, or a change in the system or its noise.",
                )
                break


def whitened_regressors(prepared: Prepared, samples: Array) -> Array:
    """Orthonormal rows that span the regressors of these samples."""
    basis = max((frame.basis for frame in prepared.frames), key=np.size)
    X = prepared.regressors if len(samples) == prepared.count else prepared.regressors[:, samples]
    return orthonormal(basis.T @ X)


def _stretches(samples: Array) -> Array:
    """All the samples or, of a long record, stretches spread evenly over it."""
    if len(samples) <= _STRETCHES * _STRETCH:
        return samples
    return np.concatenate([part[:_STRETCH] for part in np.array_split(samples, _STRETCHES)])


def _residuals(prepared: Prepared, layout: Layout, samples: Array) -> Residuals:
    chosen = slice(None) if len(samples) == prepared.count else samples
    values = prepared.residuals(prepared.origin)[:, chosen]
    Q = whitened_regressors(prepared, samples)
    if not _symmetric(prepared.noise):
        # Nothing says where the mean of such a noise lies, so a constant is no fault.
        Q = orthonormal(np.vstack([Q, np.full(len(samples), len(samples) ** -0.5)]))
    inputs = prepared.regressors[
        layout.order : layout.order + layout.inputs * layout.input_lags, chosen
    ]
    rows = samples if prepared.data.rows is None else prepared.data.rows[chosen]
    return Residuals(values, Q, inputs, rows)


def _symmetric(noise: NoiseSet) -> bool:
    """Whether W = −W, as far as its axes and its corners show."""
    if noise.centre.any() or noise.independent_outputs:
        return not noise.centre.any()
    points = np.vstack([np.diag(noise.half_width), noise.half_width])
    ahead, behind = noise.gauge(np.array([points, -points]))
    return bool(np.abs(ahead - behind).max() < _RESOLUTION)


def _calmer_halves(prepared: Prepared, samples: Array) -> Iterator[tuple[str, str, Array]]:
    """Each half whose residuals stay well below those of the other, after the names of the two.

    Only such a half can need a much smaller bound, so no other is worth a fit of its own.
    """
    found, middle = gauges(prepared, prepared.origin), (len(samples) + 1) // 2
    found = found if len(samples) == prepared.count else found[:, samples]
    largest, unknowns = found.max(axis=1), unknowns_per_part(prepared, len(found))
    for own, other, half in (
        ("first", "second", slice(middle)),
        ("second", "first", slice(middle, None)),
    ):
        calm = found[:, half]
        reach = covering_scale(calm, unknowns, 1.0) * (1 + TAIL / calm.shape[1])
        if (reach < largest).any():
            yield own, other, samples[half]
