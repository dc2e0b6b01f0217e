import pickle

import numpy as np
import pandas as pd
import pytest
from small_records import heater, heater_problem, switched, two_by_two

import setmember as sm


def alarms(monitor, *columns):
    return [alarm for row in zip(*columns, strict=True) if (alarm := monitor.update(*row))]


def rows_outside(fit, x, u, modes, first, horizon):
    """By one forecast from each row."""
    outside = np.zeros(len(x), dtype=bool)
    for t in range(first, len(x) - 1):
        steps = min(horizon, len(x) - 1 - t)
        band, later = fit.forecast(x[: t + 1], u, modes, steps), slice(t + 1, t + 1 + steps)
        seen = x[later].reshape(steps, -1)
        outside[later] |= ((seen < band.lower) | (seen > band.upper)).any(axis=1)
    return np.flatnonzero(outside).tolist()


def test_it_alarms_just_where_a_forecast_is_left():
    fit = sm.identify(*two_by_two())
    x, u = two_by_two(80, seed=1)
    x[40:, 1] += 0.02 * np.arange(40)
    found = alarms(fit.monitor(6), x, u)
    assert [alarm.row for alarm in found] == rows_outside(fit, x, u, None, 4, 6)
    alarm = found[-1]
    band = fit.forecast(x[: alarm.row - alarm.steps + 1], u, steps=alarm.steps)
    assert alarm[4:] == pytest.approx([x[79, 1], band.lower[-1, 1], band.upper[-1, 1]])
    assert "x2 is" in str(alarm)


@pytest.mark.parametrize("noise", ["auto", sm.Box(0.02)], ids=str)
def test_it_does_so_with_modes(noise):
    x, u, modes = switched()
    fit = sm.estimate(sm.Problem.from_trajectory(x, noise, inputs=u, modes=modes, delay=1))
    x, u, modes = switched(50, seed=1)
    x[25:] += 0.006 * np.arange(25)
    found = [alarm.row for alarm in alarms(fit.monitor(4), x, u, modes)]
    assert found == rows_outside(fit, x, u, modes, 1, 4)
    assert min(found) > 25


def test_it_notices_a_frozen_sensor_that_one_step_misses():
    slow = 0.5 * np.sin(np.arange(1500) / 30)
    fit = sm.estimate(heater_problem(*heater(1500, sensor=0.15, inputs=slow), delay=3))
    x, u = heater(300, seed=1, sensor=0.15, inputs=slow[:300])
    x[200:] = x[200]
    assert not alarms(fit.monitor(1), x[:220], u[:220])
    assert 200 < alarms(fit.monitor(20), x, u)[0].row < 220


def test_forecasts_in_flight_outlast_a_missing_reading():
    monitor = sm.estimate(heater_problem(*heater(), sm.Box(0.02))).monitor(5)
    x, u = heater(60, seed=1)
    x[30:32] = np.nan
    assert not alarms(monitor, x[:32], u[:32])
    assert monitor.watching == 0
    copy = pickle.loads(pickle.dumps(monitor))
    assert copy.update(x[32] + 1, u[32]).steps >= 3
    assert monitor.update(None) is None
    assert not alarms(monitor, x[33:], u[33:])
    assert monitor.watching == 5


def test_readings_go_by_their_labels_and_a_bad_one_changes_nothing():
    x, u = two_by_two()
    states, inputs = pd.DataFrame(x, columns=["a", "b"]), pd.DataFrame(u, columns=["c", "d"])
    monitor = sm.identify(states, inputs).monitor()
    for t in range(40):
        assert monitor.update(states.iloc[t, ::-1], inputs.iloc[t, ::-1]) is None
        for bad, message in (
            ((x[t],), "needs its input"),
            ((x[t], [1.0]), "2 values"),
            (([np.inf, 0], u[t]), "finite"),
            ((x[t], u[t], "off"), "mode 'off'"),
        ):
            with pytest.raises(sm.InputError, match=message):
                monitor.update(*bad)
    assert monitor.update([np.nan, x[40, 1] + 1], u[40]).name == "b"
