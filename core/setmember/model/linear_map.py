"""From a few parameters θ to the matrix Θ."""

from typing import NamedTuple

import numpy as np

from setmember.arrays import Array


class LinearMap(NamedTuple):
    """Θ = base + Σ θₖ·matrices[k]."""

    base: Array
    """d×p"""
    matrices: Array
    """K×d×p"""

    def theta(self, parameters: Array) -> Array:
        """Θ for the K `parameters`, given flat or as one row."""
        theta: Array = self.base + np.tensordot(parameters.ravel(), self.matrices, 1)
        return theta
