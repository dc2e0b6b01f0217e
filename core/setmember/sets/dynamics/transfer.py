"""The model at one frequency: z·g = Θ φ(g), where g is the response to the input zᵗ."""

import numpy as np

from setmember.arrays import Array
from setmember.model.layout import Layout
from setmember.sets.dynamics.plants import ROUNDING, Plants, inverses


class Transfer:
    """For a stack of points z. D(z) g = N(z), with D(z) = z·I − Θ's state columns @ Λ(z)."""

    def __init__(self, layout: Layout, z: Array) -> None:
        self._outputs, self._order = layout.outputs, layout.order
        self.z = z[:, None, None]
        self._lags = self.z ** -(np.arange(self._order) // self._outputs)[:, None]
        ages = np.reshape([age for age, _ in layout.input_terms], (-1, 1))
        self._inputs = self.z**-ages * np.tile(np.eye(layout.inputs), (layout.input_lags, 1))

    def lagged(self, responses: Array) -> Array:
        """Λ(z) @ responses: each column with its earlier values below it."""
        return np.asarray(self._lags * np.tile(responses, (self._order // self._outputs, 1)))

    def regressors(self, responses: Array) -> Array:
        """φ: a column for each input, given the d×inputs responses."""
        lagged = self.lagged(responses)
        inputs = np.broadcast_to(self._inputs, (*lagged.shape[:-2], *self._inputs.shape[-2:]))
        return np.concatenate([lagged, inputs], axis=-2)

    def denominator(self, theta: Array) -> Array:
        identity = np.eye(self._outputs)
        return np.asarray(self.z * identity - theta[:, : self._order] @ self.lagged(identity))

    def response(self, theta: Array) -> Array:
        """Of one model; NaN where it has a pole."""
        of_inputs = theta[:, self._order : self._order + self._inputs.shape[-2]]
        return np.asarray(inverses(self.denominator(theta)) @ of_inputs @ self._inputs)

    def guess(self, theta: Array) -> Array:
        """The response where finite. The proofs hold for any guess, and are tight for this one."""
        return np.nan_to_num(self.response(theta), posinf=0.0, neginf=0.0)


def central_model(plants: Plants) -> Array:
    """A Θ in the middle of the set. The states' columns must be bounded."""
    if plants.whole_box is not None:
        return plants.whole_box.centre
    assert plants.state_box is not None
    middle = np.mean(plants.row_ranges(np.eye(plants.columns)[plants.order :]), axis=0).T
    return np.hstack([plants.state_box.centre, np.where(np.isfinite(middle), middle, 0)])


def rounding(theta: Array, vectors: Array, responses: Array) -> Array:
    """Bounds the error in computing Θ @ vectors − z·responses, for Θ near `theta`."""
    size = np.abs(theta[:, : vectors.shape[-2]]) @ np.abs(vectors) + np.abs(responses)
    return np.asarray(ROUNDING * size)


def in_users_units(plants: Plants, responses: Array) -> Array:
    return np.asarray(responses * plants.output_units[:, None] / plants.input_units)
