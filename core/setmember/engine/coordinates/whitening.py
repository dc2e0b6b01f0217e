"""Chooses the allowance's rate, then whitens each group of outputs with the same known entries."""

import numpy as np

from setmember.arrays import EPSILON, Array
from setmember.engine.coordinates.cholesky import whiten_by_cholesky
from setmember.engine.coordinates.frames import Allowance, Frame, Whitening
from setmember.engine.coordinates.magnitude import harmless_allowance
from setmember.engine.coordinates.qr import whiten_by_qr
from setmember.engine.rounding import allowance, allowance_rate, reading_rate
from setmember.model.mode_data import ModeData

# Quartiles of this many samples are enough to tell an operating level.
_SAMPLES_LOOKED_AT = 200
# A signal is at a level if its quartiles are closer than this share of its median.
_LEVEL_SPREAD = 0.5
# An output that grows to this many times its median explodes, whatever the other signals do.
_EXPLOSIVE_GROWTH = 100.0


def whiten(
    data: ModeData, centre: Array | None, half: Array, imposed: Allowance | None = None
) -> Whitening:
    """Coordinates for every row of Θ. Raises NearlyDependent if rounding could hide any Θ.

    Args:
        data: The samples and the prior.
        centre: W's centre, or None if that is zero.
        half: W's half-width for each output.
        imposed: The allowance of a larger problem of which these samples are a part.
    """
    if imposed is not None:
        return _whiten_groups(data, centre, half, *imposed)
    rate = allowance_rate(len(data.X), data.precision)
    if coarse_at_a_level(data):
        # A level is read from a sensor, so it is rounded once. Room for arithmetic in the data's
        # own precision is kept only where it costs nothing.
        found = _whiten_groups(data, centre, half, reading_rate(len(data.X), data.precision), None)
        largest = (allowance(rate, found.magnitude(), data.X, data.Y) / half[:, None]).max()
        if largest > harmless_allowance(data.X):
            return found
    return _whiten_groups(data, centre, half, rate, None)


def coarse_at_a_level(data: ModeData) -> bool:
    """True for data of low precision in which some signal varies a little about a value far from
    zero, and no output explodes."""
    if data.precision <= EPSILON:
        return False
    step = max(data.X.shape[1] // _SAMPLES_LOOKED_AT, 1)
    signals = np.sort(np.vstack([data.X[:, ::step], data.Y[:, ::step]]))
    low, median, high = signals[:, np.arange(1, 4) * signals.shape[1] // 4].T
    level = (high - low < _LEVEL_SPREAD * np.abs(median)) & (signals[:, 0] < signals[:, -1])
    # Signs and switches have equal quartiles too, but no level.
    level &= signals[:, signals.shape[1] // 20] * signals[:, -1 - signals.shape[1] // 20] > 0
    typical = np.median(np.abs(data.Y[:, ::step]), axis=1)
    return bool(level.any() and (np.abs(data.Y).max(axis=1) <= _EXPLOSIVE_GROWTH * typical).all())


def _whiten_groups(
    data: ModeData, centre: Array | None, half: Array, rate: float, imposed: Array | None
) -> Whitening:
    prior = data.prior
    if prior is None:
        return _whiten_group(data, centre, half, rate, imposed, None)
    known = prior.lower == prior.upper
    patterns: dict[bytes, list[int]] = {}
    for output, pattern in enumerate(known):
        patterns.setdefault(pattern.tobytes(), []).append(output)
    origin, magnitude = np.empty(known.shape), np.empty(known.shape)
    frames: dict[int, Frame] = {}
    size = 0.0
    for outputs in patterns.values():
        found = _whiten_group(
            data if len(patterns) == 1 else data.of_outputs(outputs),
            None if centre is None else centre[outputs],
            half[outputs],
            rate,
            None if imposed is None else imposed[outputs],
            ~known[outputs[0]],
        )
        origin[outputs], magnitude[outputs] = found.origin, found.magnitude()
        size = max(size, found.size)
        frames.update(zip(outputs, found.frames, strict=True))
    return Whitening(origin, [frames[j] for j in range(len(half))], magnitude.copy, size, rate)


def _whiten_group(
    data: ModeData,
    centre: Array | None,
    half: Array,
    rate: float,
    imposed: Array | None,
    unknown: Array | None,
) -> Whitening:
    """Cholesky factors are five times as quick, so they go first."""
    found = whiten_by_cholesky(data, centre, half, rate, unknown) if imposed is None else None
    return found or whiten_by_qr(data, centre, half, rate, unknown, imposed)
