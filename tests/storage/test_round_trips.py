"""A thing that was saved, pickled or copied is the same thing, and goes on as it would have."""

import copy
import io
import pickle
import pickletools
import warnings
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from stored_checks import assert_alike
from stored_fits import FITS, timed
from stored_things import THINGS, A, answers, played, recording, trajectory

import setmember as sm
from setmember.storage import archive


def saved(thing):
    archive.write(thing, file := io.BytesIO())
    return archive.read(file)


def pickled(thing):
    return pickle.loads(pickle.dumps(thing))


def _parameters(mode):
    return {name: list(values) for name, values in mode.parameters.items()}


def assert_same_mode(twin, mode):
    """Every field counts, so that a new one cannot be forgotten."""
    assert type(twin) is type(mode)
    internal = {"prepared", "check", "members", "origin", "noise_estimate", "given_data", "shared"}
    names = {field.name for field in fields(mode)} - internal
    for name in [*names, "noise", "sensor_noise", "refutation", "guarantee", "rank", "tolerance"]:
        np.testing.assert_equal(getattr(twin, name), getattr(mode, name), err_msg=name)
    assert_alike(_parameters(twin), _parameters(mode))
    assert not twin.theta.flags.writeable
    assert repr(twin) == repr(mode)
    assert_alike(answers(twin.set), answers(mode.set))


@pytest.mark.parametrize("name", THINGS)
def test_everything_answers_as_before(name):
    thing = THINGS[name]()
    twins = [
        pickled(thing),
        copy.copy(thing),
        (copy.deepcopy if name == "regressor" else saved)(thing),
    ]
    expected = answers(thing)
    for twin in twins:
        assert_alike(answers(twin), expected)


@pytest.mark.parametrize("name", FITS)
def test_a_fit_is_whole(name):
    fit = FITS[name]()
    before = saved(fit)
    text = repr(fit)
    for twin in before, pickled(fit):
        assert repr(twin) == text
        assert (twin.backend, twin.point, twin.candidates) == (
            fit.backend,
            fit.point,
            fit.candidates,
        )
        for field in fields(fit.problem):
            np.testing.assert_equal(*(getattr(each.problem, field.name) for each in (twin, fit)))
        for label, mode in fit.items():
            assert_same_mode(twin[label], mode)
    mode = fit[next(iter(fit))]
    assert_same_mode(pickled(mode), mode)
    assert_alike(answers(pickled(mode.set)), answers(mode.set))


def test_the_fits_cover_what_their_names_say():
    assert FITS["contradicted"]()[0].refuted
    assert FITS["too tight"]()[0].refuted
    assert not FITS["vouched for"]()[0].refuted
    problem = timed()
    assert (problem.period, problem.left_out.gaps > 0) == (0.5, True)


def test_what_a_fit_chose_is_kept_though_a_later_version_would_choose_otherwise():
    restore, (version, kind, state) = FITS["gross outliers"]().__reduce_ex__(4)
    state["answers"][0] |= {"noise": sm.Box([2, 3]), "outliers": [7, 8, 50], "reasons": ["So."]}
    state["answers"][0]["samples"] = 117
    mode = restore(version, kind, state)[0]
    assert (mode.noise, mode.outliers, mode.samples) == (sm.Box([2, 3]), [7, 8, 50], 117)
    assert mode.refutation.endswith("So.")
    restore, (version, kind, state) = FITS["estimated sensor"]().__reduce_ex__(4)
    state["answers"][0]["sensor_noise"] = np.array([0.125])
    assert restore(version, kind, state)[0].sensor_noise == 0.125


@pytest.mark.parametrize("again", [saved, copy.copy])
@pytest.mark.parametrize("noise", [sm.Box(0.15), "auto"])
def test_forecasts_and_monitors_go_on(noise, again):
    fit = sm.estimate(trajectory(noise, delay=2))
    x, u = (table.to_numpy().copy() for table in recording())
    bands = (each.forecast(x[:50], u, steps=4) for each in (fit, again(fit)))
    np.testing.assert_allclose(*([band.lower, band.upper] for band in bands), rtol=1e-7)
    monitor, x[33] = fit.monitor(horizon=4), x[33] + 2
    for row in zip(x[:32], u, strict=False):
        monitor.update(*row)
    twin = again(monitor)
    first, second = (
        [(str(each.update(*row)), each.watching) for row in zip(x[32:42], u[32:], strict=False)]
        for each in (twin, monitor)
    )
    assert first == second
    assert first[1][0].startswith("Reading 33")


@pytest.mark.parametrize("kind", [sm.GreedyBandit, sm.CautiousBandit])
def test_a_bandit_keeps_every_attribute(kind):
    played(bandit := kind(3, sm.Box(0.5), check=False), 300)
    assert bandit.proved_stable == [1]
    bandit.select()
    twin = saved(bandit)
    for name in vars(bandit).keys() - {"estimators", "_rng", "_beliefs"}:
        assert getattr(twin, name) == getattr(bandit, name), name
    if kind is sm.CautiousBandit:
        np.testing.assert_equal(vars(twin._beliefs), vars(bandit._beliefs) | {"_posteriors": {}})


def test_labelled_noise_and_priors_keep_their_labels():
    noise = sm.Box(pd.Series({"level": 0.3, "T °C": 0.2}))
    prior = sm.Prior(pd.DataFrame({"pump": {"level": 0.0}}))
    problem = trajectory(saved(noise), prior=saved(prior))
    assert problem.noise[0] == sm.Box([0.2, 0.3])
    assert np.argwhere(problem.prior[0].lower == 0).tolist() == [[1, 3]]


def test_a_set_keeps_its_row_and_its_warning():
    feasible = FITS["contradicted"]()[0].set.using("highs").row(1)
    with pytest.warns(sm.RefutedModelWarning, match="validation samples"):
        assert pickled(feasible).contains(A[[1]])
    with warnings.catch_warnings(action="ignore"), pytest.raises(sm.InputError, match="One row"):
        pickled(feasible).stability()


@pytest.mark.parametrize("name", ["queried auto fit", "cautious bandit", "online set", "regressor"])
def test_a_pickle_names_one_function_of_ours(name, tmp_path):
    thing = THINGS[name]()
    names = {
        name
        for code, name, _ in pickletools.genops(pickle.dumps(thing, 3))
        if code.name == "GLOBAL" and not name.startswith("numpy")
    }
    public = {"setmember.sklearn SetMembershipRegressor"} if name == "regressor" else set()
    assert names == {"setmember.storage.pickles restore", *public}
    (tmp_path / "new.pickle").write_bytes(pickle.dumps(thing))
    assert_alike(answers(sm.load(tmp_path / "new.pickle")), answers(thing))


class Stubborn(sm.GreedyBandit):
    favourite = 0

    def _choose(self):
        return self.favourite


def test_a_subclass_pickles_with_its_own_attributes_but_is_not_saved():
    played(bandit := Stubborn(3, sm.Box(0.5)), 3)
    bandit.favourite = 2
    assert (pickled(bandit).select(), copy.copy(bandit).counts) == (2, [3, 0, 0])
    with pytest.raises(sm.InputError, match="A Stubborn cannot be saved"):
        saved(bandit)
