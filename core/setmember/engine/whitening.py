"""Whitens each group of outputs that have the same known entries, the quick way if it is safe."""

import numpy as np

from setmember.arrays import Array
from setmember.engine.careful_whitening import by_qr
from setmember.engine.frames import (
    Frame,
    Whitening,
)
from setmember.engine.quick_whitening import by_cholesky
from setmember.model.mode_data import ModeData


def whiten(
    data: ModeData, centre: Array | None, half: Array, magnitude: Array | None = None
) -> Whitening:
    """`centre` is None where W is centred on zero. `magnitude` imposes M."""
    prior = data.prior
    if prior is None and magnitude is None:
        return by_cholesky(data, centre, half) or by_qr(data, centre, half, None, None)
    shape = (len(half), len(data.X))
    known = np.zeros(shape, dtype=bool) if prior is None else prior.lower == prior.upper
    patterns: dict[bytes, list[int]] = {}
    for output, pattern in enumerate(known):
        patterns.setdefault(pattern.tobytes(), []).append(output)
    origin, bound = np.empty(shape), np.empty(shape)
    frames: dict[int, Frame] = {}
    size = 0.0
    for outputs in patterns.values():
        part = data if len(patterns) == 1 else data.of_outputs(outputs)
        place = (part, None if centre is None else centre[outputs], half[outputs])
        given = None if magnitude is None else magnitude[outputs]
        free = ~known[outputs[0]]
        found = (given is None and by_cholesky(*place, free)) or by_qr(*place, free, given)
        origin[outputs], bound[outputs], size = (
            found.origin,
            found.magnitude(),
            max(size, found.size),
        )
        frames.update(zip(outputs, found.frames, strict=True))
    return Whitening(origin, [frames[output] for output in range(len(half))], bound.copy, size)
