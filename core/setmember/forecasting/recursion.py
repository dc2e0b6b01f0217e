"""Runs a model along many runs at once, with its sensitivity to Θ if that is wanted.

`thetas` is always modes×d×p.
"""

from collections.abc import Iterator

import numpy as np

from setmember.arrays import Array
from setmember.forecasting.runs import Runs


def simulate(thetas: Array, runs: Runs) -> Array:
    """The outputs without noise, steps×d×runs."""
    return _history(thetas, runs)[: runs.steps][::-1]


def regressors(thetas: Array, runs: Runs) -> Iterator[Array]:
    """For each step, the regressors that the model's own outputs make: p×runs."""
    history, lags = _history(thetas, runs), len(runs.first) // thetas.shape[1]
    for step in range(runs.steps):
        newest = runs.steps - step
        states = history[newest : newest + lags].reshape(runs.first.shape)
        yield np.concatenate([states, runs.drives[step]])


def sensitivities(thetas: Array, whiteners: Array, runs: Runs) -> Iterator[Array]:
    """For each step, how the outputs move when a mode's Θ becomes Θ + Z·whitener.

    The axes are: output, row of Z, mode and column of Z together, run.
    """
    (modes, outputs, size), order = thetas.shape, len(runs.first)
    lags, diagonal = order // outputs, np.arange(outputs)
    # A ring of the latest steps. Turning the columns of A is cheaper than shifting the ring.
    ring = np.zeros((lags, outputs, outputs, modes * size, runs.size))
    by_lag = thetas[:, :, :order].reshape(modes, outputs, lags, outputs)
    for step, x in enumerate(regressors(thetas, runs)):
        A = by_lag[:, :, (step - 1 - np.arange(lags)) % lags].reshape(modes, outputs, order)
        moved = by_mode(A, runs.codes[step], ring.reshape(order, -1, runs.size))
        direct = whiteners @ x
        if modes > 1:
            direct *= (runs.codes[step] == np.arange(modes)[:, None])[:, None]
        moved = moved.reshape(ring.shape[1:])
        for j in diagonal:
            moved[j, j] += direct.reshape(-1, runs.size)
        ring[step % lags] = moved
        yield moved


def by_mode(matrices: Array, codes: Array, values: Array) -> Array:
    """Each run's own matrix times its `values`, whose last axis goes over the runs."""
    flat, shape = values.reshape(len(values), -1), (-1, *values.shape[1:])
    product: Array = (matrices[0] @ flat).reshape(shape)
    for code in range(1, len(matrices)):
        np.copyto(product, (matrices[code] @ flat).reshape(shape), where=codes == code)
    return product


def _history(thetas: Array, runs: Runs) -> Array:
    """The outputs, latest first, and then the first states: so each step reads one slice."""
    outputs, order = thetas.shape[1], len(runs.first)
    lags, A, B = order // outputs, thetas[:, :, :order], thetas[:, :, order:]
    history = np.empty((runs.steps + lags, outputs, runs.size))
    history[runs.steps :] = runs.first.reshape(lags, outputs, -1)
    forced = history[: runs.steps][::-1]
    forced[...] = B[0] @ runs.drives
    for code in range(1, len(thetas)):
        np.copyto(forced, B[code] @ runs.drives, where=(runs.codes == code)[:, None])
    for step, codes in enumerate(runs.codes):
        newest = runs.steps - step
        states = history[newest : newest + lags].reshape(order, -1)
        history[newest - 1] += by_mode(A, codes, states)
    return history
