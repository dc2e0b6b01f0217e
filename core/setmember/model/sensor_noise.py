"""Noise on the readings: they are the state plus v, with a bound on each entry of v."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from setmember.arrays import Array, read_only, run_edges
from setmember.model.box import Box
from setmember.model.checks import finite_array
from setmember.model.errors import InconsistentData, InputError, Label
from setmember.model.labels import applies, ordering, row_names
from setmember.model.layout import Layout
from setmember.model.noise import Auto, NoiseSet
from setmember.model.text import listed, rounded_up

SensorNoise = Array | Auto | None
"""A bound for each state, the request to estimate them, or None for exact readings."""

# Far below the rounding of any reading.
_NOTHING = 1e-20


class NoNoise(Box):
    """`noise=None`: no process noise. Every W has an interior, so this box is too small to see."""

    @classmethod
    def beside(cls, sensor: Array) -> Self:
        """In proportion to these bounds, since W's half-widths serve as the outputs' units."""
        return cls(np.maximum(_NOTHING * sensor, np.finfo(float).tiny))

    def __repr__(self) -> str:
        return "None"


class InconsistentReadings(InconsistentData):
    """No Θ fits under sensor noise, even with `scale` times both bounds.

    The `samples` conflict within the limits that the others put on the state matrices.
    """

    def __init__(self, mode: Label, samples: Sequence[int], scale: float, enough: float) -> None:
        super().__init__(mode, samples, scale, True)
        self.recommended = enough
        where = f" (see {listed(_spans(self.samples), 8)} among the samples)" * bool(self.samples)
        self.args = (
            f"No Θ fits mode {mode!r} within W and the sensor's bound{where}. Both would have to "
            f"be at least {scale:.3g} times as large; with a margin, {rounded_up(enough)} times.",
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.mode, self.samples, self.scale, self.recommended)


def _spans(numbers: Sequence[int]) -> list[str]:
    """Ascending numbers, with consecutive ones written as in "3-7"."""
    runs = np.split(numbers, run_edges(np.array(numbers))[1:-1]) if numbers else []
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]


def sensor_bounds(given: Any, layout: Layout) -> SensorNoise:
    """From a number, one for each state, a pandas series by label, "auto" or None."""
    if given is None or isinstance(given, Auto):
        return given
    if isinstance(given, str) and given == "auto":
        return Auto()
    if isinstance(given, str | NoiseSet | bool):
        raise InputError(
            f'sensor_noise takes a bound, one for each state, or "auto", not {given!r}.'
        )
    bounds = finite_array(given, "sensor_noise")
    if bounds.shape not in ((), (layout.outputs,)) or (bounds < 0).any():
        raise InputError(
            f"sensor_noise needs one bound or one for each of the {layout.outputs} states, and "
            f"none negative, not {bounds.tolist()}."
        )
    labels = row_names(given)
    if labels and applies(labels, layout.row_labels, layout.output_names is not None):
        bounds = bounds[ordering(labels, layout.row_labels, "sensor_noise")]
    return read_only(bounds * np.ones(layout.outputs)) if bounds.any() else None


def no_process_noise(sensor: SensorNoise, layout: Layout) -> NoNoise:
    """What `noise=None` stands for."""
    if sensor is None or not (isinstance(sensor, Auto) or sensor.all()):
        raise InputError(
            "noise=None says that there is no process noise, which needs a positive sensor_noise "
            'for every state of a trajectory; or give a noise set, such as sm.Box(0.5), or "auto".'
        )
    return NoNoise.beside(np.ones(layout.outputs))


def same_sensor(one: SensorNoise, other: SensorNoise) -> bool:
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
        return bool((one == other).all())
    return type(one) is type(other) and one == other
