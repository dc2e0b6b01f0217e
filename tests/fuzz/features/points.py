"""`estimate` by every backend and for every point: a member, and the one that was asked for."""

import setmember as sm
from fuzz import claims
from fuzz.noises import pick
from fuzz.oracle import Oracle
from fuzz.scenario import draw_scenario, note

WEIGHT = 32
BACKENDS = {
    "daqp": 8,
    "clarabel": 2,
    "highs": 2,
    "osqp": 1,
    "recursive": 1,
    "textbook": 1,
    "cvxpy": 0.3,
}
POINTS = {"least-squares": 12, "minimax": 2, "analytic-center": 1, "centroid": 0.3}


def trial(rng, extreme):
    scenario = draw_scenario(rng, extreme)
    point = pick(rng, **POINTS)
    backend = pick(rng, **BACKENDS) if point == "least-squares" else "daqp"
    presolve = point != "least-squares" or bool(rng.random() < 0.8)
    note("%s, %s, presolve=%s", backend, point, presolve)
    try:
        fit = sm.estimate(scenario.problem, backend=backend, point=point, presolve=presolve)
    except sm.BackendError:
        # These measure a solver without the core's help, and the solver may fail.
        if presolve and backend != "textbook":
            raise
        return
    except sm.InputError as error:
        if "has no centre" in str(error) and scenario.choices["prior"]:
            return
        raise
    for label, mode in scenario.modes.items():
        found = fit[label]
        assert found.samples == len(mode.X)
        claims.assert_member(mode, found.theta, found.magnitude)
        if not mode.precise:
            continue
        oracle = Oracle(mode)
        assert mode.prior or found.rank == oracle.rank, f"rank {found.rank}, not {oracle.rank}"
        if point == "least-squares" and backend != "highs":
            claims.assert_least_squares(mode, found.theta)
        if point == "minimax":
            assert oracle.exact_scale(found.theta) <= oracle.smallest_scale() + 1e-5, "not minimax"
