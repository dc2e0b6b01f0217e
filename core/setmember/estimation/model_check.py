"""Tests a model against the data, because an estimated bound stretches to hide a wrong one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, nonzero_or_one, norms, spectral_radii
from setmember.engine.region import ALL, Region
from setmember.estimation.noise_bound import estimate_bound, informative, samples_needed
from setmember.model.layout import Layout
from setmember.model.noise import Auto
from setmember.model.text import listed

FALSE_ALARM_RATE = 0.01
"""Shared among all the correlation tests of a mode."""
_SAMPLES_PER_TERM = 5
# Near a unit root, scores are larger than χ² by about this much (the Dickey–Fuller effect).
_WANDERING_INFLATION = 2.0
_EXPLOSIVE_GROWTH = 1e4


class _Suspect(NamedTuple):
    finding: str
    causes: str
    terms: Array
    """n×k: what the residuals would follow if the suspicion were right."""
    slow: bool = False
    """Whether the terms change slowly, so that a state that wanders can follow them by chance."""


def refutation(region: Region, layout: Layout, auto: Auto, smallest: Array) -> str | None:
    """Why the data contradict the model, or None. `region` has the estimated bound."""
    samples = np.flatnonzero(informative(region))
    findings = [
        *_correlations(region, layout, samples),
        *_failed_prior(region, layout, auto, smallest),
        *_failed_halves(region, layout, auto, smallest, samples),
    ]
    return " ".join(["The data refute the model.", *findings]) if findings else None


def _failed_prior(region: Region, layout: Layout, auto: Auto, smallest: Array) -> Iterator[str]:
    if region.prior is not None and region.count >= samples_needed(layout.regressors):
        free = estimate_bound(region.data._replace(prior=None), Auto(2 * auto.margin), 0)
        if (short := free.bound < smallest).any():
            yield (
                f"For {_names(layout, short)}, a much smaller bound fits without the prior: "
                "likely a prior that is wrong."
            )


def _failed_halves(
    region: Region, layout: Layout, auto: Auto, smallest: Array, samples: Array
) -> Iterator[str]:
    if len(samples) < 2 * samples_needed(layout.regressors):
        return
    # Each half and each output can raise a false alarm, so the halves get twice the margin.
    halves, auto = np.array_split(samples, 2), Auto(2 * auto.margin)
    for own, other, half in zip(("first", "second"), ("second", "first"), halves, strict=True):
        short = estimate_bound(region.data.take(half), auto, 0).bound < smallest
        if short.any():
            yield (
                f"For {_names(layout, short)}, the set fitted to the {own} half of the samples "
                f"does not survive the {other}: likely an outlier, or a change in the system "
                "or its noise."
            )
            return


def _correlations(region: Region, layout: Layout, samples: Array) -> Iterator[str]:
    """Score tests that allow the noise's variance to change."""
    from scipy.special import chdtrc

    if len(samples) < samples_needed(layout.regressors) or _explodes(region, layout):
        return
    Q = _orthonormal((region.X[:, samples]).T @ max((f.basis for f in region.frames), key=np.size))
    residuals = region.residuals(region.origin, ALL, samples).T
    residuals -= Q @ (Q.T @ residuals)
    suspects = list(_suspects(region, layout, samples, Q, residuals))
    level = FALSE_ALARM_RATE / (len(suspects) * layout.outputs)
    # So near one, the data cannot tell the system from an integrator.
    wanders = _radius(region, layout) > 1 - 20 / region.count
    for suspect in suspects:
        terms = suspect.terms[:, : len(samples) // _SAMPLES_PER_TERM]
        terms = terms / nonzero_or_one(norms(terms, axis=0))
        terms = _orthonormal(terms - Q @ (Q.T @ terms))
        if not terms.size:
            continue
        statistics = []
        for residual in residuals.T:
            scores = terms * residual[:, None]
            total = scores.sum(axis=0)
            statistics.append(total @ np.linalg.lstsq(scores.T @ scores, total, rcond=1e-12)[0])
        inflation = _WANDERING_INFLATION if suspect.slow and wanders else 1.0
        failed = chdtrc(terms.shape[1], np.array(statistics) / inflation) < level
        if failed.any():
            yield f"The residuals of {_names(layout, failed)} {suspect.finding}: {suspect.causes}."


def _suspects(
    region: Region, layout: Layout, samples: Array, Q: Array, residuals: Array
) -> Iterator[_Suspect]:
    rows = np.array(region.data.user_rows(samples))

    def shifted(values: Array, steps: int) -> Array:
        source = np.minimum(np.searchsorted(rows, rows - steps), len(rows) - 1)
        present = rows[source] == rows - steps
        moved: Array = np.where(present[:, None], values[source] - values.mean(axis=0), 0.0)
        return moved

    yield _Suspect(
        "follow the residuals before them",
        "likely noise on the measured state, or too few lags",
        shifted(residuals, 1),
    )
    if layout.inputs:
        inputs = region.X[layout.order : layout.regressors - layout.offset, samples].T
        earlier = [shifted(inputs[:, -layout.inputs :], steps) for steps in (1, 2, 3)]
        later = [shifted(inputs[:, np.flatnonzero(np.greater(layout.delays, 0))], -1)]
        yield _Suspect(
            "follow inputs that the model leaves out",
            "likely a wrong delay, or too few input lags",
            np.hstack([*later, *earlier]),
        )
    yield _Suspect(
        "depend on the regressors differently early and late",
        "likely a parameter that drifts or jumps",
        Q * np.linspace(-1, 1, len(Q))[:, None],
        slow=True,
    )
    yield _Suspect(
        "have a curved part" if layout.offset else "have a constant or a curved part",
        "likely a nonlinear system" + ("" if layout.offset else ", or a missing offset"),
        np.column_stack([np.ones(len(Q)), Q * Q]),
        slow=True,
    )


def _radius(region: Region, layout: Layout) -> float:
    if not layout.order:
        return 0.0
    return float(spectral_radii(layout.state_matrix(region.origin)))


def _explodes(region: Region, layout: Layout) -> bool:
    """Least squares can be biased for ever on exploding data, and these tests with it."""
    sizes = np.abs(region.Y)
    early = sizes[:, : max(region.count // 20, 1)].max(axis=1) + region.half
    grows = (sizes.max(axis=1) > _EXPLOSIVE_GROWTH * early).any()
    return bool(grows) and _radius(region, layout) > 1


def _orthonormal(columns: Array) -> Array:
    """A basis of the span of columns whose size was near one."""
    vectors, values, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, values > 1e-7]


def _names(layout: Layout, flags: Array) -> str:
    return listed([layout.row_labels[j] for j in np.flatnonzero(flags)], 6)
