"""The set's costliest queries: `predict`, `ellipsoid`, `centroid` or `halfspaces`."""

import sys
import time

from tables import table
from timing import shown

# isort: split
import daqp
import numpy as np

import setmember as sm


def timed(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def pairs(count, outputs, regressors, noise):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(count, regressors))
    return X, X @ rng.normal(size=(regressors, outputs)) + noise.sized(outputs).sample(count, rng)


def fitted(X, Y, noise, **settings):
    return sm.estimate(sm.Problem.from_pairs(X, Y, noise), check=False, **settings)[0]


def predict_by_daqp(X, y, bound, fresh):
    model, size = daqp.Model(), X.shape[1]
    model.setup(np.zeros((size, size)), np.zeros(size), X, y + bound, y - bound)
    limits = []
    for x in fresh:
        model.update(f=-x)
        limits.append(model.solve()[0] @ x + bound)
    return np.array(limits)


def predict_row(regressors, looseness, count=3000):
    X, Y = pairs(count, 1, regressors, sm.Box(1))
    own, (_, upper) = timed(lambda: fitted(X, Y, sm.Box(looseness)).set.predict(X))
    # The peer is timed on a twentieth of the limits.
    some = X[: count // 10]
    peer, expected = timed(lambda: predict_by_daqp(X, Y[:, 0], looseness, some))
    assert np.allclose(upper[: len(some), 0], expected, atol=1e-4)
    return (
        f"p = {regressors}, W {looseness}×",
        shown(own),
        shown(20 * peer),
        f"{20 * peer / own:.1f}×",
    )


def upper_by_clarabel(X, Y, entry):
    import clarabel
    from scipy import sparse

    count, outputs = Y.shape
    rows = sparse.kron(X, np.eye(outputs + 1, outputs, -1), format="csc")
    size, settings = rows.shape[1], clarabel.DefaultSettings()
    settings.verbose = False
    cones = [clarabel.SecondOrderConeT(outputs + 1)] * count
    program = -np.eye(size)[entry], rows, np.column_stack([np.ones(count), Y]).ravel(), cones
    return (
        clarabel.DefaultSolver(sparse.csc_matrix((size, size)), *program, settings).solve().x[entry]
    )


def ellipsoid_row(outputs, regressors):
    ball = sm.Ellipsoid(np.eye(outputs))
    X, Y = pairs(1000, outputs, regressors, ball)
    own, (_, upper) = timed(lambda: fitted(X, Y, ball).set.bounds())
    peer, expected = timed(lambda: [upper_by_clarabel(X, Y, entry) for entry in range(4)])
    assert np.allclose(upper.T.ravel()[:4], expected, atol=1e-6)
    peer *= 2 * upper.size / 4
    return f"d = {outputs}, p = {regressors}", shown(own), shown(peer), f"{peer / own:.1f}×"


def centroid_row(outputs, regressors):
    X, Y = pairs(1000, outputs, regressors, sm.Box(1))
    bounds = timed(lambda: fitted(X, Y, sm.Box(1)).set.bounds())[0]
    own = timed(lambda: fitted(X, Y, sm.Box(1), point="centroid"))[0]
    return f"d = {outputs}, p = {regressors}", shown(own), shown(bounds), f"{own / bounds:.1f}×"


def halfspaces_row(count):
    problem = sm.Problem.from_trajectory(np.sin(np.arange(count)), sm.Box(0.1), lags=2)
    own, (G, _) = timed(lambda: sm.estimate(problem, check=False)[0].set.halfspaces())
    return count, len(G), shown(own)


if "predict" in sys.argv:
    rows = (predict_row(*case) for case in [(2, 1), (4, 1), (6, 3), (12, 1.5)])
    table(["`predict`, n = 3,000", "time", "a reused DAQP model", "quicker by"], rows)
if "ellipsoid" in sys.argv:
    rows = (ellipsoid_row(*case) for case in [(2, 2), (4, 4), (6, 16)])
    table(["ellipsoid `bounds`, n = 1,000", "time", "Clarabel by hand", "quicker by"], rows)
if "centroid" in sys.argv:
    rows = (centroid_row(*case) for case in [(4, 4), (12, 30)])
    table(["centroid, n = 1,000", "time", "`bounds`", "slower by"], rows)
if "halfspaces" in sys.argv:
    table(["a noise-free sinusoid", "faces", "time"], map(halfspaces_row, (300, 3000, 30_000)))
