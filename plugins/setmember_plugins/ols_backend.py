"""Ordinary least squares, which ignores W: a baseline."""

from typing import Any

import numpy as np

import setmember as sm


def solve(group: sm.Group) -> Any:
    if group.prior is not None:
        raise sm.Unsupported("plain least squares cannot honour a prior.")
    return np.linalg.lstsq(group.X, group.Y)[0].T


@sm.hookimpl
def setmember_backends() -> list[sm.Backend]:
    about = "baseline: plain least squares, which may lie outside the set"
    return [
        sm.Backend("ols", solve, "unconstrained", about, libraries=("numpy",), takes_options=False)
    ]
