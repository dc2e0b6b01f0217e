import pickle

import numpy as np
import pandas as pd
import pytest
from small_records import heater, heater_problem, switched, two_by_two

import setmember as sm
from setmember.forecasting.recursion import sensitivities, simulate
from setmember.forecasting.runs import Runs

KINDS = ["auto", sm.Box(0.02)]


@pytest.mark.parametrize("noise", KINDS, ids=str)
def test_the_band_follows_the_plant_and_is_about_as_wide_as_its_noise(noise):
    fit = sm.estimate(heater_problem(*heater(), noise))
    x, u = heater(200, seed=1)
    band = fit.forecast(x[:101], u[:120])
    expected = [x[100]]
    for t in range(100, 120):
        expected.append(0.9 * expected[-1] + 0.5 * u[t - 3] + 1)
    assert band.middle[:, 0] == pytest.approx(expected[1:], abs=0.02)
    assert (band.lower[:, 0] <= x[101:121]).all()
    assert (x[101:121] <= band.upper[:, 0]).all()
    worst = 2 * 0.02 * (1 - 0.9 ** np.arange(1, 21)) / 0.1
    assert ((band.upper - band.lower)[:, 0] < 1.3 * worst).all()
    assert band.guarantee == ("estimated-noise" if noise == "auto" else "given-noise")


def test_spare_rows_of_inputs_and_a_shorter_forecast_change_nothing():
    x, u = heater()
    fit = sm.estimate(heater_problem(x, u))
    whole, short = fit.forecast(x[:101], u[:120]), fit.forecast(x[:101], u, steps=5)
    assert short.upper == pytest.approx(whole.upper[:5])
    again = pickle.loads(pickle.dumps(fit)).forecast(x[:101], u)
    assert again.lower == pytest.approx(whole.lower)


def test_inputs_beyond_the_record_widen_the_band_in_proportion():
    x, u = heater()
    fit, widths = sm.estimate(heater_problem(x, u)), []
    for level in 0.5, 5, 50, 1e7:
        band = fit.forecast(x[:101], np.append(u[:100], np.full(20, level)))
        widths.append((band.upper - band.lower)[-1, 0])
    assert widths[1] > 3 * widths[0]
    assert widths[2] > 8 * widths[1]
    assert widths[3] == np.inf


@pytest.mark.parametrize("noise", KINDS, ids=str)
@pytest.mark.parametrize("level", [0.0, 2.0])
def test_an_input_that_never_moved_makes_the_band_infinite_once_it_does(level, noise):
    x, u = heater(inputs=np.full(600, level))
    fit = sm.estimate(heater_problem(x, u, noise))
    assert np.isfinite(fit.forecast(x[:501], u).upper).all()
    band = fit.forecast(x[:501], u + 0.1 * (np.arange(600) >= 505))
    assert np.isfinite(band.upper[:8]).all()
    assert np.isinf([band.lower[8:], band.upper[8:]]).all()
    assert "infinite at step 9" in repr(band)


def test_one_pulse_in_a_long_record_is_seen_at_every_step():
    u = np.zeros(30_000)
    u[17_001] = 1.0
    x, _ = heater(30_000, inputs=u)
    band = sm.estimate(heater_problem(x, u)).forecast(x[:16_996], u)
    assert (band.upper - band.lower).max() < 1


def test_a_last_input_of_delay_minus_one_may_be_anywhere_in_its_range():
    x, u = two_by_two()
    structure = {"inputs": u, "lags": 2, "input_lags": 1, "delay": [-1, 4]}
    fit = sm.estimate(sm.Problem.from_trajectory(x, "auto", **structure))
    short = fit.forecast(x[:101], u[:120])
    for last in -0.99, 0.3, 0.99:
        band = fit.forecast(x[:101], np.vstack([u[:120], [last, 0]]))
        assert band.upper[:-1] == pytest.approx(short.upper[:-1])
        assert (short.lower[-1] <= band.lower[-1]).all()
        assert (band.upper[-1] <= short.upper[-1]).all()
    proved = sm.estimate(sm.Problem.from_trajectory(x, sm.Box(0.05), **structure))
    with pytest.raises(sm.InputError, match="one more row"):
        proved.forecast(x[:101], u[:120])


@pytest.mark.parametrize("noise", KINDS, ids=str)
def test_the_band_follows_the_sequence_of_modes(noise):
    x, u, modes = switched()
    fit = sm.estimate(sm.Problem.from_trajectory(x, noise, inputs=u, modes=modes, delay=1))
    x, u, modes = switched(200, seed=1)
    band = fit.forecast(x[:101], u, list(modes))
    assert np.abs(band.middle[:, 0] - x[101:121]).max() < 0.1
    assert (np.abs(band.middle[:, 0] - x[101:121]) < (band.upper - band.middle)[:, 0]).all()
    with pytest.raises(sm.InputError, match="needs their sequence"):
        fit.forecast(x[:101], u)
    with pytest.raises(sm.InputError, match="mode 'off'"):
        fit.forecast(x[:101], u, ["off"] * 200)


def test_frames_go_by_their_labels_and_their_time():
    x, u = two_by_two()
    frame = pd.DataFrame(np.hstack([x, u]), columns=["a", "<b>", "c", "d"])
    frame.index = pd.date_range("2024-01-01", periods=len(x), freq="s")
    fit = sm.identify(frame[["a", "<b>"]], frame[["c", "d"]])
    band = fit.forecast(frame[["<b>", "a"]][:101], frame[["d", "c"]])
    assert band.middle == pytest.approx(fit.forecast(x[:101], u).middle)
    assert band.to_frame().loc[20, ("<b>", "upper")] == band.upper[-1, 1]
    assert "<b>" not in band._repr_html_()
    with pytest.raises(sm.InputError, match="gap in time"):
        fit.forecast(frame[["a", "<b>"]][:101], frame[["c", "d"]].drop(frame.index[110]))
    with pytest.raises(sm.InputError, match="indexes differ"):
        fit.forecast(frame[["a", "<b>"]][90:101], frame[["c", "d"]])


@pytest.mark.parametrize("scale", [1e-80, 1e120])
def test_units_do_not_matter(scale):
    x, u = heater(sensor=0.1)
    plain = sm.estimate(heater_problem(x, u)).forecast(x[:101], u)
    scaled = sm.estimate(heater_problem(scale * x, u / 1000)).forecast(scale * x[:101], u / 1000)
    assert scaled.upper / scale == pytest.approx(plain.upper, rel=1e-6)


def test_the_band_outlives_a_refuted_model_and_says_so():
    fit = sm.estimate(heater_problem(*heater(2000, sensor=0.5)))
    check = fit.validate(heater_problem(*heater(3000, seed=1, sensor=0.5)), horizon=20)
    assert fit[0].guarantee == "none"
    assert check.guarantee == "estimated-noise"
    assert check.coverage > 0.99
    assert check.rmse < 0.9 * check.ols_rmse
    text = " ".join(repr(fit).split())
    assert "Intervals on Θ: NO GUARANTEE" in text
    assert "only that the future is like the record" in text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x, u: {"inputs": u[:119]}, "119 rows, but must start with the 101 .* to 120 "),
        (lambda x, u: {"inputs": None}, "needs them"),
        (lambda x, u: {"states": x[:3]}, "3 rows, but a forecast reads 4"),
        (lambda x, u: {"states": np.append(x[:100], np.nan)}, "states has a missing .* row 100"),
        (lambda x, u: {"inputs": np.where(np.arange(600) == 110, np.nan, u)}, "row 110"),
        (lambda x, u: {"states": np.ones((101, 2))}, "1 column"),
        (lambda x, u: {"steps": 0}, "steps must be"),
        (lambda x, u: {"steps": 300}, "too short for a horizon of 300 steps.* at most 198"),
    ],
)
def test_bad_arguments_get_one_sentence(change, message):
    x, u = heater()
    with pytest.raises(sm.InputError, match=message):
        sm.estimate(heater_problem(x, u)).forecast(
            **{"states": x[:101], "inputs": u} | change(x, u)
        )


def test_plain_pairs_have_no_forecast():
    x, u = heater()
    with pytest.raises(sm.InputError, match="from_trajectory"):
        sm.estimate(sm.Problem.from_pairs(u, x, "auto")).forecast(x)


def test_sensitivities_match_differences():
    rng = np.random.default_rng(0)
    thetas, whiteners = rng.normal(size=(2, 2, 7)) / 4, rng.normal(size=(2, 7, 7))
    first, drives = rng.normal(size=(6, 5)), rng.normal(size=(8, 1, 5))
    runs = Runs(first, drives, rng.integers(2, size=(8, 5)), np.empty((8, 0, 5)))
    Z = rng.normal(size=thetas.shape)
    ahead, behind = (simulate(thetas + side * 1e-6 * Z @ whiteners, runs) for side in (1, -1))
    moved = np.array(list(sensitivities(thetas, whiteners, runs)))
    found = np.einsum("hijkn,jk->hin", moved, Z.swapaxes(0, 1).reshape(2, -1))
    assert found == pytest.approx((ahead - behind) / 2e-6, abs=1e-6)
