import warnings

import numpy as np
import pytest
from small_records import heater, heater_problem, switched

import setmember as sm


@pytest.mark.filterwarnings("ignore::setmember.RefutedModelWarning")
@pytest.mark.parametrize("noise", ["auto", sm.Box(0.02), sm.Box(lower=0, upper=0.04)], ids=str)
def test_it_agrees_with_a_forecast_from_every_start(noise):
    x, u = heater()
    fit = sm.estimate(heater_problem(x, u, noise))
    ols = np.linalg.lstsq(fit.problem.X, fit.problem.Y[:, 0])[0]
    x, u = heater(36, seed=1)
    x[28], x[15] = x[28] + 0.3, np.nan
    check = fit.validate(heater_problem(x, u, noise), horizon=6)
    errors, ols_errors, widths, outside = [], [], [], []
    for t in [*range(3, 9), *range(16, 30)]:
        band, state = fit.forecast(x[: t + 1], u, steps=6), x[t]
        for k in range(t, t + 6):
            state = ols @ [state, u[k - 3], 1]
        errors.append(x[t + 6] - band.middle[-1, 0])
        ols_errors.append(x[t + 6] - state)
        widths.append(band.upper[-1, 0] - band.lower[-1, 0])
        if not band.lower[-1, 0] <= x[t + 6] <= band.upper[-1, 0]:
            outside.append(t + 5)
    assert (check.samples, check.violating_rows) == (20, outside)
    assert 27 in outside
    assert check.rmse[0] == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert check.ols_rmse[0] == pytest.approx(np.sqrt(np.mean(np.square(ols_errors))))
    assert check.width[0] == pytest.approx(np.mean(widths))


def test_a_band_that_fails_is_called_failed():
    fit = sm.estimate(heater_problem(*heater()))
    assert not fit.validate(heater_problem(*heater(seed=1)), horizon=20).failed
    check = fit.validate(heater_problem(*heater(seed=1, process=0.2)), horizon=20)
    assert check.failed
    assert "FAILED" in repr(check)


@pytest.mark.parametrize("horizon", [None, 20])
def test_a_band_as_wide_as_the_data_is_called_useless(horizon):
    x, u = heater()
    for bound, useless in (0.021, False), (5, True):
        problem = heater_problem(x, u, sm.Box(bound))
        early = problem.rows < 550
        check = sm.estimate(problem.select(early)).validate(problem.select(~early), horizon)
        assert check.coverage == 1
        assert check.data_range[0] == pytest.approx(np.ptp(x[4:]))
        assert check.too_wide[0] == useless == ("too wide to be of use" in repr(check))


def test_no_forecast_runs_from_one_recording_into_the_next():
    fit = sm.estimate(heater_problem(*heater()))
    parts = [heater_problem(*heater(40, seed), delay=3) for seed in (1, 2)]
    assert fit.validate(sm.Problem.concat(parts), horizon=20).samples == 2 * 17
    with pytest.raises(sm.InputError, match=r"too short for a horizon of 37 steps.* has 36"):
        fit.validate(sm.Problem.concat(parts), horizon=37)


def test_forecasts_count_for_the_mode_of_their_last_step():
    problems = [
        sm.Problem.from_trajectory(x, "auto", inputs=u, modes=modes, delay=1)
        for x, u, modes in (switched(), switched(seed=1))
    ]
    check = sm.estimate(problems[0]).validate(problems[1], horizon=10)
    assert check.modes["idle"].samples == (problems[1].modes[9:] == "idle").sum()
    assert check.modes["idle"].rmse > check.modes["load"].rmse
    assert check.coverage > 0.99


def test_a_proved_band_allows_for_the_sensor_at_both_ends():
    x, u = heater(sensor=0.2)
    structure = {"noise": sm.Box(0.02), "sensor_noise": 0.2, "delay": 3, "offset": True}
    fit = sm.estimate(sm.Problem.from_trajectory(x, inputs=u, **structure))
    x, u = heater(60, seed=1)
    x += 0.2 * (-1) ** (np.arange(60) // 3)
    check = fit.validate(sm.Problem.from_trajectory(x, inputs=u, **structure), horizon=3)
    assert (check.coverage, check.guarantee) == (1, "given-noise")
    assert check.width > 2 * (0.2 + 0.2 * 0.9**3 + 0.02 * 2.71)


def test_only_a_proved_band_warns_of_a_refuted_model():
    x, u = heater()
    changed = heater_problem(*heater(seed=1, delay=0), "auto")
    proved, estimated = (sm.estimate(heater_problem(x, u, W)) for W in (sm.Box(0.02), "auto"))
    assert not proved.validate(changed).survives
    assert not estimated.validate(changed).survives
    for use in (lambda fit: fit.forecast(x[:50], u)), (lambda fit: fit.monitor()):
        with pytest.warns(sm.RefutedModelWarning, match="no guarantee") as caught:
            assert use(proved).guarantee == "none"
        assert caught[0].filename == __file__
        with warnings.catch_warnings(action="error"):
            assert use(estimated).guarantee == "estimated-noise"
