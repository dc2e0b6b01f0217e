"""An online estimator's band holds whatever the plant can do next."""

import numpy as np
import pytest

import setmember as sm
from plants import experiment

TRUTH, NOISE = np.array([[1.2, -0.5, 1.0]]), sm.Box(0.1)


def learnt(**options):
    problem = experiment(np.random.default_rng(0), TRUTH, NOISE, 300, lags=2)
    estimator = sm.OnlineEstimator(1, 3, NOISE, **options)
    estimator.update(problem.X, problem.Y)
    return estimator


def test_the_worst_noise_stays_inside_and_comes_close():
    inputs, band = [1.0, -1, 0.5], learnt().forecast([2, 1], [1.0, -1, 0.5])
    for w, limit in [(-0.1, band.lower), (0.1, band.upper)]:
        run = [1, 2]
        for u in inputs:
            run.append(TRUTH[0] @ [run[-1], run[-2], u] + w)
        spare = np.sign(w) * (limit[:, 0] - run[2:])
        assert ((spare >= 0) & (spare < 0.05)).all()


def test_bad_requests():
    for state, inputs in [([1, 2, 3, 4], [1]), ([1, 2], [[1, 2]]), ([1, 2], []), ([1, 2], 1)]:
        with pytest.raises(sm.InputError, match="shape"):
            learnt().forecast(state, inputs)
    with pytest.raises(sm.InputError, match="drift"):
        learnt(drift=1e-4).forecast([2, 1], [1.0])
