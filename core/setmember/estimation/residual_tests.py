"""Score tests of whether residuals follow something that a right model would have explained."""

from collections.abc import Callable, Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from setmember.arrays import Array, nonzero_or_one
from setmember.model.layout import Layout

FALSE_ALARM_RATE = 0.01
"""Shared among all the tests of a mode."""
SERIAL_CAUSES = ": likely noise on the measured state, or too few lags"
"""Under sensor noise, a finding that holds these words is given other ones."""

_SAMPLES_PER_TERM = 5
_WANDERING = 20
"""Within this many 1/n of a spectral radius of one, n samples cannot tell it from an integrator."""
_WANDERING_INFLATION = 2.0
"""Near a unit root, scores are larger than χ² by about this much (the Dickey–Fuller effect)."""
_NEAR = 0.7
"""A test is run in full only if its plain form reaches this share of its limit."""
_RIDGE = 1e-8
"""Stands in for dropping the terms that the regressors already span."""
_NEGLIGIBLE = 1e-12
"""Of a sum of squares near one: a direction with less is rounding."""


class Finding(NamedTuple):
    """A test that failed."""

    outputs: Array
    """Flags for the outputs that failed it."""
    text: str
    """A sentence with {} in place of their names."""


class Residuals(NamedTuple):
    """Of least squares, with a column for each sample, in time order."""

    values: Array
    """d×n, of order one."""
    regressors: Array
    """Orthonormal rows that span the regressors."""
    inputs: Array
    """The rows of X that hold inputs."""
    rows: Array
    """The user's row of each sample."""


class _Suspect(NamedTuple):
    text: str
    terms: Array
    """k×n: what the residuals would follow if the suspicion were right."""
    slow: bool = False
    """Whether the terms change slowly, so that a state that wanders can follow them by chance."""


def failed_tests(
    residuals: Residuals, layout: Layout, wanders: Callable[[], bool]
) -> Iterator[Finding]:
    """The tests allow the noise's variance to change.

    Args:
        residuals: What is tested.
        layout: What the regressors stand for.
        wanders: Says whether the system is hard to tell from an integrator.
    """
    Q = residuals.regressors
    values = _unexplained(residuals.values, Q)
    most_terms = Q.shape[1] // _SAMPLES_PER_TERM
    suspects = [
        _Suspect(text, terms[:most_terms], slow)
        for text, terms, slow in _suspects(residuals._replace(values=values), layout)
    ]
    level = FALSE_ALARM_RATE / (len(suspects) * layout.outputs)
    for suspect in _worth_testing(suspects, values, Q, level):
        scores, terms = _scores(values, suspect.terms, Q)
        limit = chi_square_limit(terms, level)
        failed = scores > limit
        if failed.any() and suspect.slow and wanders():
            failed = scores > _WANDERING_INFLATION * limit
        if failed.any():
            yield Finding(failed, "The residuals of {} " + suspect.text)


def may_wander(spectral_radius: float, samples: int) -> bool:
    """Whether so many samples cannot tell the system from an integrator."""
    return spectral_radius > 1 - _WANDERING / samples


def chi_square_limit(freedom: Array | int, level: float) -> Array | float:
    """What a χ² variable exceeds with the probability `level`, after Wilson and Hilferty.

    That is within a few percent, and spares a command the loading of scipy.
    """
    freedom = freedom + (freedom == 0)
    variance = 2 / (9 * freedom)
    limit: Array | float = (
        freedom * (1 - variance - NormalDist().inv_cdf(level) * variance**0.5) ** 3
    )
    return limit


def orthonormal(rows: Array) -> Array:
    """A basis of the span of rows whose length is at most about one."""
    values, vectors = np.linalg.eigh(rows @ rows.T)
    kept = values > _NEGLIGIBLE
    basis: Array = (vectors[:, kept] / np.sqrt(values[kept])).T @ rows
    return basis


def _unexplained(rows: Array, Q: Array) -> Array:
    rest: Array = rows - (rows @ Q.T) @ Q
    return rest


def _worth_testing(
    suspects: list[_Suspect], values: Array, Q: Array, level: float
) -> Iterator[_Suspect]:
    """Screens with the plain score tests, for a constant variance, which cost a fifth as much."""
    variances = np.einsum("dn,dn->d", values, values) / values.shape[1]
    for suspect in suspects:
        terms = suspect.terms
        gram, explained, totals = terms @ terms.T, terms @ Q.T, terms @ values.T
        gram.flat[:: len(gram) + 1] += _RIDGE * nonzero_or_one(gram.diagonal())
        scores = (totals * np.linalg.solve(gram - explained @ explained.T, totals)).sum(axis=0)
        if (scores > _NEAR * chi_square_limit(len(terms), level) * variances).any():
            yield suspect


def _scores(values: Array, terms: Array, Q: Array) -> tuple[Array, int]:
    """For each output a statistic that is χ² if the model is right, and its degrees of freedom."""
    lengths = nonzero_or_one(np.sqrt(np.einsum("kn,kn->k", terms, terms)))
    terms = orthonormal(_unexplained(terms, Q) / lengths[:, None])
    totals = values @ terms.T
    covariances = np.array([(terms * squares) @ terms.T for squares in np.square(values)])
    # The floor keeps residuals that are mostly zero from making the matrices singular.
    floors = _NEGLIGIBLE * nonzero_or_one(covariances.trace(axis1=1, axis2=2))
    covariances += floors[:, None, None] * np.eye(len(terms))
    weighted = np.linalg.solve(covariances, totals[..., None])[..., 0]
    return (totals * weighted).sum(axis=1), len(terms)


def _suspects(residuals: Residuals, layout: Layout) -> Iterator[_Suspect]:
    Q, inputs, rows = residuals.regressors, residuals.inputs, residuals.rows
    yield _Suspect(
        f"follow the residuals before them{SERIAL_CAUSES}.",
        _earlier(residuals.values, rows, 1),
    )
    if layout.inputs:
        inputs = inputs / nonzero_or_one(np.abs(inputs).max(axis=1))[:, None]
        newest, oldest = inputs[: layout.inputs], inputs[-layout.inputs :]
        later = _earlier(newest[np.greater(layout.delays, 0)], rows, -1)
        yield _Suspect(
            "follow inputs that the model leaves out: likely a wrong delay, or too few input lags.",
            np.vstack([later, *(_earlier(oldest, rows, steps) for steps in (1, 2, 3))]),
        )
    yield _Suspect(
        "depend on the regressors differently early and late: likely a parameter that drifts or "
        "jumps.",
        Q * (np.arange(len(rows)) - len(rows) / 2),
        slow=True,
    )
    curved = "have a curved part: likely a nonlinear system."
    if not layout.offset:
        curved = "have a constant or a curved part: likely a nonlinear system, or a missing offset."
    yield _Suspect(curved, np.vstack([np.ones(len(rows)), Q * Q]), slow=True)


def _earlier(values: Array, rows: Array, steps: int) -> Array:
    """The values from `steps` rows before, about their mean; zero where that row is absent."""
    centred = values - values.sum(axis=1, keepdims=True) / len(rows)
    if rows[-1] - rows[0] >= len(rows):
        source = np.minimum(rows.searchsorted(rows - steps), len(rows) - 1)
        return np.where(rows[source] == rows - steps, centred.take(source, axis=1), 0.0)
    # Without gaps a shift does the same, several times as quickly.
    moved: Array = np.zeros_like(centred)
    if steps > 0:
        moved[:, steps:] = centred[:, :-steps]
    else:
        moved[:, :steps] = centred[:, -steps:]
    return moved
