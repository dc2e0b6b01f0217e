"""Finds the rows that lie far beyond all the others. That is a judgement, and no proof."""

import numpy as np

from setmember.estimation.outliers.certain import Explained
from setmember.estimation.outliers.footprints import Footprints
from setmember.estimation.outliers.naming import blame
from setmember.estimation.outliers.robust_fit import BULK, gross_limits, robust_fit
from setmember.estimation.outliers.samples import Samples
from setmember.estimation.visible_rounding import visible_steps
from setmember.model.box import Box
from setmember.model.errors import Label
from setmember.model.layout import Layout
from setmember.model.mode_data import ModeData
from setmember.model.noise import Auto, NoiseSet
from setmember.model.problem import Problem

# With fewer samples for each unknown, a trimmed fit can make sound ones look wrong.
_LEAST_SAMPLES = 5


def gross_rows(problem: Problem, most: float = np.inf) -> list[int]:
    """The rows to set aside; of more than `most`, those of the worst pairs."""
    rows = blame(_judged(problem), problem.layout, most)
    return rows if len(rows) <= most else worst_rows(problem, int(most))


def worst_rows(problem: Problem, count: int) -> list[int]:
    """The rows of the pairs that a robust fit explains worst, gross or not."""
    halves = [(theta, half) for theta, *both in _judged(problem) for half in both]
    pairs = np.concatenate([samples.pairs for _, samples in halves])
    gauges = np.concatenate([samples.gauges(theta) for theta, samples in halves])
    return Footprints(problem.layout.reads).worst_rows(pairs, gauges, count)


def _judged(problem: Problem) -> list[Explained]:
    # Under sensor noise, W alone says little of a residual's size.
    return [
        _judge(
            label,
            data,
            problem.noise[label] if problem.sensor_noise is None else Auto(),
            problem.layout,
        )
        for label, data in problem.by_mode().items()
    ]


def _judge(label: Label, data: ModeData, noise: NoiseSet | Auto, layout: Layout) -> Explained:
    """Splits the samples by a W so generous that only a gross error leaves it."""
    if isinstance(noise, Auto):
        theta = robust_fit(data, 0)
        residuals = (data.Y - theta @ data.X) / (1.0 if data.scale is None else data.scale)
        limits = np.maximum(gross_limits(residuals), np.finfo(float).tiny)
        if layout.lags:
            # A coarse sensor at rest has no residuals but those of its own steps.
            gains = 1 + np.abs(theta[:, : layout.order]).sum(axis=1)
            limits = np.maximum(limits, gains * visible_steps(data.Y, data.precision))
        samples = Samples(label, data, Box(limits))
    else:
        theta = robust_fit(data, 0, noise.centre)
        bulk = np.quantile(Samples(label, data, noise).gauges(theta), BULK, method="lower")
        samples = Samples(label, data, noise.scaled(2 * float(np.clip(bulk, 1.0, 1e100))))
    far = (samples.gauges(theta) > 1) & (samples.count >= _LEAST_SAMPLES * (len(data.X) + 2))
    return Explained(theta, samples.take(~far), samples.take(far))
