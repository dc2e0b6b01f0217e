"""Feeds the samples in order to the online polytope, and ends at the minimiser of (4)."""

import setmember as sm

_BLOCK = 1000


def online_polytope(stream: sm.Stream) -> sm.OnlineEstimator:
    # The model is checked by whoever calls a backend.
    return sm.OnlineEstimator(
        stream.outputs,
        stream.regressors,
        stream.noise,
        prior=stream.prior,
        precision=stream.precision,
        check=False,
    )


def solve(group: sm.Group) -> sm.Solution:
    X, Y, online = group.X, group.Y, online_polytope(sm.Stream.of(group))
    for start in range(0, len(X), _BLOCK):
        online.update(X[start : start + _BLOCK], Y[start : start + _BLOCK])
    return sm.Solution(online.theta, info={"stored": online.stored})


@sm.hookimpl
def setmember_backends() -> list[sm.Backend]:
    about = "the online polytope, fed the samples in order"
    return [
        sm.Backend(
            "recursive",
            solve,
            description=about,
            libraries=("daqp",),
            takes_options=False,
            online=online_polytope,
        )
    ]
