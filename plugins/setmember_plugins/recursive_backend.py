"""Feeds the samples in order to the online polytope, and ends at the minimiser of (4)."""

import setmember as sm

_BLOCK = 1000


def solve(group: sm.Group) -> sm.Solution:
    X, Y = group.X, group.Y
    online = sm.OnlineEstimator(
        Y.shape[1], X.shape[1], group.noise, prior=group.prior, precision=group.precision
    )
    for start in range(0, len(X), _BLOCK):
        online.update(X[start : start + _BLOCK], Y[start : start + _BLOCK])
    return sm.Solution(online.theta, info={"stored": online.stored})


@sm.hookimpl
def setmember_backends() -> list[sm.Backend]:
    about = "the online polytope, fed the samples in order"
    return [
        sm.Backend("recursive", solve, description=about, libraries=("daqp",), takes_options=False)
    ]
