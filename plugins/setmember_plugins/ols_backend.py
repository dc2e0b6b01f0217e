"""Ordinary least squares, which ignores W: a baseline."""

from typing import Any

import numpy as np

import setmember as sm

_NO_PRIOR = "plain least squares cannot honour a prior."
# The customary start: so large a covariance that the first samples outweigh it.
_FIRST_COVARIANCE = 1e8


class RecursiveLeastSquares:
    def __init__(self, stream: sm.Stream) -> None:
        if stream.prior is not None:
            raise sm.Unsupported(_NO_PRIOR)
        self.theta = np.zeros((stream.outputs, stream.regressors))
        self._covariance = _FIRST_COVARIANCE * np.eye(stream.regressors)

    def update(self, x: Any, y: Any) -> None:
        pull = self._covariance @ x
        gain = pull / (1 + x @ pull)
        self.theta = self.theta + np.outer(y - self.theta @ x, gain)
        self._covariance -= np.outer(gain, pull)


def solve(group: sm.Group) -> Any:
    if group.prior is not None:
        raise sm.Unsupported(_NO_PRIOR)
    return np.linalg.lstsq(group.X, group.Y)[0].T


@sm.hookimpl
def setmember_backends() -> list[sm.Backend]:
    about = "baseline: plain least squares, which may lie outside the set"
    return [
        sm.Backend(
            "ols",
            solve,
            "unconstrained",
            about,
            libraries=("numpy",),
            takes_options=False,
            online=RecursiveLeastSquares,
        )
    ]
