"""Things to store, and what each answers. It uses only what version 0.1.0 had, and runs with it.

    python tests/storage/stored_things.py tests/storage/stored/pickles-0.1.0.zip

with version 0.1.0 installed wrote its pickles, with its own answers beside them.
"""

import json
import pickle
import sys
import warnings
import zipfile
from functools import cache

import numpy as np
import pandas as pd

import setmember as sm

A = np.array([[0.7, 0.2], [-0.1, 0.5]])
PLANTS = [1.2 * np.eye(2), A, np.array([[0.0, 1.3], [1.1, 0.0]])]
HEXAGON = np.array([[1, 0], [0, 1], [1, 1], [-1, 0], [0, -1], [-1, -1]]), [1, 1, 1.9, 1, 1, 2]
NOISES = {
    "box": lambda: sm.Box(lower=[-1, -0.9], upper=[1.1, 1]),
    "polytope": lambda: sm.Polytope(*HEXAGON),
    "ellipsoid": lambda: sm.Ellipsoid([[1.5, 0.2], [0.2, 1.3]]),
}


def pairs(count, start=0, noise=0.6):
    """Part of one stream, from a generator whose numbers numpy promises to keep."""
    draws = np.random.RandomState(1).uniform(-1, 1, (start + count, 4))[start:]
    X = 3 * draws[:, :2]
    return X, X @ A.T + noise * draws[:, 2:]


@cache
def recording(count=90):
    """States and two inputs, which act two steps late."""
    draws = np.random.RandomState(2).uniform(-1, 1, (count, 4))
    x, u = np.zeros((count, 2)), draws[:, :2]
    for t in range(2, count - 1):
        x[t + 1] = A @ x[t] + u[t - 2] + 0.1 * draws[t, 2:] + 0.3
    return pd.DataFrame(x, columns=["T °C", "level"]), pd.DataFrame(u, columns=["heat", "pump"])


def trajectory(noise, **structure):
    x, u = recording()
    x = x.copy()
    x.iloc[40, 0] = np.nan
    return sm.Problem.from_trajectory(x[3:], noise, inputs=u[3:], offset=True, **structure)


def switched(noise):
    X, Y = pairs(70)
    prior = {"day": sm.Prior([[0.7, -1], [-np.inf, 0]], [[0.7, 1], [0, np.inf]])}
    return sm.Problem.from_pairs(X, Y, noise, modes=["day", "night"] * 35, prior=prior)


def fit(noise, **settings):
    return sm.estimate(sm.Problem.from_pairs(*pairs(40), noise), **settings)


def queried(thing):
    answers(thing)
    return thing


def wrong_model():
    X, Y = pairs(120, noise=0.05)
    return sm.estimate(sm.Problem.from_pairs(X, Y + (np.arange(120) > 60)[:, None] * X, "auto"))


def online(count, noise="box", **settings):
    estimator = sm.OnlineEstimator(2, 2, NOISES[noise](), **settings)
    for x, y in zip(*pairs(count, noise=0.8), strict=True):
        estimator.update(x, y)
    return estimator


def played(bandit, steps):
    choices, x = [], np.ones(2)
    for w in np.random.RandomState(3).uniform(-0.5, 0.5, (steps, 2)):
        choices.append(bandit.select())
        x, before = PLANTS[choices[-1]] @ x + w, x
        bandit.observe(choices[-1], before, x)
    return choices


def bandit(kind, steps, **settings):
    policy = kind(3, sm.Box(0.5), **settings)
    played(policy, steps)
    return policy


def undecided_bandit():
    """No estimate is stable, so its choices are random draws."""
    policy = sm.GreedyBandit(3, sm.Box(0.5), seed=np.random.Generator(np.random.MT19937(5)))
    for mode in 0, 1, 2:
        for x in np.eye(2) / 100:
            policy.observe(mode, x, 20 * x)
    return policy


def regressor():
    from setmember.sklearn import SetMembershipRegressor

    X, Y = pairs(40)
    return SetMembershipRegressor(1.0).fit(pd.DataFrame(X, columns=["a", "b"]), Y[:, 0])


THINGS = {
    "problem": lambda: trajectory(sm.Box(0.2), lags=2, input_lags=1, delay=2),
    "joined problem": lambda: sm.Problem.concat([switched(sm.Box(1))] * 2).without([3, 80]),
    "float32 problem": lambda: sm.Problem.from_pairs(*np.float32(pairs(30)), NOISES["polytope"]()),
    **{f"{name} fit": lambda make=make: fit(make()) for name, make in NOISES.items()},
    **{
        f"queried {name} fit": lambda make=make: queried(fit(make()))
        for name, make in NOISES.items()
    },
    "delayed fit": lambda: sm.estimate(trajectory(sm.Box(0.2), lags=2, input_lags=2, delay=1)),
    "auto fit": lambda: sm.estimate(trajectory(sm.Auto(2.5), delay=2)),
    "queried auto fit": lambda: queried(sm.estimate(trajectory("auto", delay=2))),
    "refuted fit": lambda: queried(wrong_model()),
    "switched fit": lambda: sm.estimate(switched({"day": sm.Box(1), "night": "auto"})),
    "centroid fit": lambda: fit(sm.Box(1), point="centroid", tolerance=1e-6),
    "enclosure fit": lambda: fit(sm.Box(1), backend="obe"),
    "least-squares fit": lambda: fit(sm.Box(0.6), backend="ols"),
    "mode": lambda: sm.estimate(switched(sm.Box(1)))["day"],
    "auto mode": lambda: sm.estimate(trajectory("auto", delay=2))[0],
    "set": lambda: queried(fit(NOISES["polytope"]())[0].set),
    "row of a refuted set": lambda: wrong_model()[0].set.row(1),
    "online set": lambda: online(300, drift=1e-4).set,
    "regressor": regressor,
    "new online": lambda: online(0),
    "online": lambda: queried(online(30, "ellipsoid", precision=1e-7)),
    "pruned online": lambda: online(1100),
    "pruned online with a prior": lambda: online(1100, "polytope", prior=sm.Prior(-0.12, 0.72)),
    "window": lambda: online(70, window=25),
    "drift": lambda: online(300, drift=1e-4),
    "new bandit": lambda: bandit(sm.CautiousBandit, 0, seed=4),
    "greedy bandit": lambda: queried(bandit(sm.GreedyBandit, 12)),
    "undecided bandit": undecided_bandit,
    "cautious bandit": lambda: bandit(sm.CautiousBandit, 5),
    "containers": lambda: {"runs": [fit(sm.Box(1)), (sm.Box(2), sm.Prior(0, 1), 3.5)]},
}


def answers(thing):
    """What a user could ask of it, as plain values. It updates whatever takes updates."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        found = _answers(thing)
    if isinstance(thing, sm.FeasibleSet):
        found["warns"] = bool(caught)
    return json.loads(json.dumps(found, default=lambda array: array.tolist()))


def _answers(thing):
    def some(names):
        return {name: getattr(thing, name) for name in names.split()}

    if isinstance(thing, sm.Problem):
        known = {"noise": list(thing.noise.items()), "prior": list(thing.prior.items())}
        labels = {"labels": [thing.layout.row_labels, thing.layout.column_labels]}
        return some("X Y modes rows missing lengths precision") | labels | _answers(known)
    if isinstance(thing, sm.Estimate):
        return some("backend point") | _answers({"problem": thing.problem, **thing})
    if isinstance(thing, sm.ModeEstimate):
        found = some("label theta lower upper samples rank noise_source refuted")
        if thing.noise_estimate:
            found["smallest"] = thing.noise_estimate.smallest
        return found | _answers({"noise": thing.noise, "set": thing.set, "info": dict(thing.info)})
    if isinstance(thing, sm.FeasibleSet):
        return {"bounds": thing.bounds(), "band": thing.predict(np.ones(thing.shape[1]))}
    if isinstance(thing, sm.OnlineEstimator):
        found = some("count stored window drift theta") | {"set": _answers(thing.set)}
        thing.update(*pairs(20, thing.count, noise=0.8))
        return found | {"later": some("count theta") | _answers(thing.set)}
    if isinstance(thing, sm.GreedyBandit | sm.CautiousBandit):
        return some("counts radii proved_stable") | {"later": played(thing, 10)}
    if isinstance(thing, sm.NoiseSet | sm.Prior):
        return some("lower upper") | {"class": type(thing).__name__}
    if isinstance(thing, sm.Auto):
        return some("margin")
    if hasattr(thing, "predict_interval"):
        band = thing.predict_interval(pd.DataFrame({"a": [1.0], "b": [2.0]}))
        return some("coef_ intercept_ feature_names_in_ noise") | {"band": band}
    if isinstance(thing, dict):
        return {str(key): _answers(value) for key, value in thing.items()}
    return [_answers(item) for item in thing] if isinstance(thing, list | tuple) else thing


def write_pickles(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_LZMA) as archive:
        for name, make in THINGS.items():
            thing = make()
            archive.writestr(f"{name}.pickle", pickle.dumps(thing))
            archive.writestr(f"{name}.json", json.dumps(answers(thing)))
        for protocol in 0, 2, 5:
            for name in "problem", "auto fit", "cautious bandit":
                archive.writestr(
                    f"{name}.{protocol}.pickle", pickle.dumps(THINGS[name](), protocol)
                )


if __name__ == "__main__":
    write_pickles(sys.argv[1])
