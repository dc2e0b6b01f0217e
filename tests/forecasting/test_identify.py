import numpy as np
import pytest
from scipy.signal import lfilter
from small_records import heater, switched, two_by_two

import setmember as sm

HEATER = 1, 1, (3,), True


def test_it_finds_the_lags_and_a_delay_for_each_input():
    x, u = two_by_two()
    fit = sm.identify(x, u)
    assert fit.candidates[0][:4] == (2, 1, (-1, 4), False)
    scores = [candidate.score for candidate in fit.candidates]
    assert scores == sorted(scores)
    again = sm.Problem.from_trajectory(x, inputs=u, **fit.candidates[0].keywords())
    assert np.array_equal(sm.estimate(again)[0].theta, fit[0].theta)


def test_it_finds_a_delay_far_beyond_the_lags():
    assert sm.identify(*heater(1500, delay=70)).candidates[0].delays == (70,)


def test_it_needs_no_inputs():
    x = sm.simulate([[0.9, 0.2], [-0.2, 0.9]], sm.Box(0.1), 1000)
    fit = sm.identify(x, horizon=5)
    assert fit.candidates[0][:4] == (1, 0, (), False)
    assert fit.forecast(x, steps=3).middle.shape == (3, 2)


def test_it_takes_modes():
    fit = sm.identify(*switched())
    assert fit.candidates[0][:4] == (1, 1, (1,), False)
    assert fit["load"].theta[0] == pytest.approx([0.5, 1], abs=0.01)


def test_it_takes_several_recordings_with_missing_values():
    states, inputs = map(list, zip(*(heater(200, seed) for seed in range(4)), strict=True))
    states[0][50:55], states[1][::37], inputs[2][100] = np.nan, np.nan, np.nan
    fit = sm.identify(states, inputs)
    assert fit.candidates[0][:4] == HEATER
    assert fit.problem.lengths == (200,) * 4
    with pytest.raises(sm.InputError, match="inputs must be a list of as many"):
        sm.identify(states, inputs[0])


@pytest.mark.parametrize("column", [0, 1])
@pytest.mark.parametrize("size", [30, 1e4])
def test_a_spike_does_not_change_the_choice(column, size):
    record = heater(seed=1)
    record[column][300] += size
    assert sm.identify(*record).candidates[0][:4] == HEATER


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_exact_data_get_the_true_structure_and_a_band_that_holds(kind):
    x, u = (values.astype(kind) for values in heater(process=0))
    fit = sm.identify(x[:400], u[:400])
    assert fit.candidates[0][:4] == HEATER
    band = fit.forecast(x[:501], u)
    assert (np.abs(band.middle[:, 0] - x[501:521]) <= (band.upper - band.middle)[:, 0]).all()
    assert (band.upper - band.lower).max() < 1e-3


def test_a_long_record_is_searched_where_its_input_moves():
    u = np.zeros(60_000)
    u[33_300:33_400] = heater(100)[1]
    assert sm.identify(*heater(60_000, inputs=u)).candidates[0][:4] == HEATER


def test_what_the_record_cannot_show_gets_one_sentence():
    x, u = heater()
    with pytest.raises(sm.InputError, match="'u2' is constant"):
        sm.identify(x, np.column_stack([u, np.ones(600)]))
    with pytest.raises(sm.InputError, match="too short for a horizon of 20 steps"):
        sm.identify(x[:50], u[:50])
    assert sm.identify(x[:50], u[:50], horizon=5).candidates[0].delays == (3,)
    with pytest.raises(sm.InputError, match="Mode 1 has too few samples"):
        sm.identify(x, u, modes=np.arange(600) // 595)


def test_a_spike_is_set_aside_and_leaves_the_band_narrow():
    x, u = heater(seed=1)
    clean = sm.identify(x, u).forecast(x[:101], u)
    x[300] += 30
    fit = sm.identify(x, u)
    assert fit[0].outliers == [300]
    band = fit.forecast(x[:101], u)
    assert band.upper - band.lower == pytest.approx(clean.upper - clean.lower, rel=0.2)


def test_behind_a_noisy_sensor_it_finds_the_plant_and_forecasts_as_long_lags_do():
    (x, u), fresh = heater(2000, sensor=0.3), heater(2000, seed=1, sensor=0.3)
    fit = sm.identify(x, u)
    chosen, runner_up = fit.candidates[:2]
    assert (chosen[:4], chosen.sensor_noise) == (HEATER, True)
    lower, upper = fit[0].set.bounds()
    assert (lower < [0.9, 0.5, 1]).all()
    assert (upper > [0.9, 0.5, 1]).all()
    long = sm.estimate(sm.Problem.from_trajectory(x, inputs=u, **runner_up.keywords()))
    assert runner_up.lags > 3
    own, best = (
        each.validate(sm.Problem.from_trajectory(fresh[0], inputs=fresh[1], **model.keywords()), 5)
        for each, model in ((fit, chosen), (long, runner_up))
    )
    assert own.rmse < 1.02 * best.rmse
    assert own.coverage > 0.99
    monitor = fit.monitor(5)
    assert sum(bool(monitor.update(*row)) for row in zip(*fresh, strict=True)) < 20


def test_a_step_test_shows_a_long_delay_but_a_coincidence_does_not():
    rows = np.arange(500)
    step, idle = (rows >= 100) * 1.0, (rows >= 250) * 1.0
    x, _ = heater(500, delay=40, inputs=step)
    x += 0.08 * (1 - 0.9 ** np.maximum(rows - 330, 0))
    delays = sm.identify(x, np.column_stack([step, idle])).candidates[0].delays
    assert delays[0] == 40
    assert delays[1] < 70


@pytest.mark.parametrize("rows", [[100, 101, 102], [100, 300]], ids=str)
@pytest.mark.parametrize("signal", [0, 1], ids=["state", "input"])
def test_a_loggers_stand_in_does_not_ruin_the_model(signal, rows):
    signals = heater()
    signals[signal][rows] = -9999
    mode = sm.identify(*signals)[0]
    # With two input lags, the rows on either side of an input excuse every pair that reads it.
    assert mode.outliers in (rows, [rows[0], rows[-1]] if signal else rows)
    assert (mode.layout.lags, mode.refuted) == (1, False)
    lower, upper = mode.set.dc_gain()
    assert 4.7 < lower.item() < 5 < upper.item() < 5.3


def test_under_sensor_noise_too_an_input_that_never_moved_has_no_band_when_it_does():
    x, u = heater(400, sensor=0.05, inputs=np.zeros(400))
    problem = sm.Problem.from_trajectory(x, "auto", inputs=u + 1, offset=True, sensor_noise="auto")
    band = sm.estimate(problem).forecast(x[:100], np.r_[np.ones(101), 2, 2], steps=4)
    assert np.isinf(band.upper[:, 0]).tolist() == [False, False, True, True]


def test_it_names_a_transposed_table():
    with pytest.raises(sm.InputError, match="transpose"):
        sm.identify(two_by_two()[0].T)


@pytest.mark.parametrize("spike", [[], [100]], ids=["clean", "spike"])
@pytest.mark.parametrize("numerator", [[0, 0, 0, 0, 0.5], [0, 0.5, 0.3, 0.2, 0.4, 0.3]], ids=str)
def test_the_answer_to_a_rare_step_is_no_spike(numerator, spike):
    rng = np.random.default_rng(1)
    u = np.r_[np.zeros(201), np.ones(199), np.zeros(200), rng.integers(0, 2, 30)]
    x = lfilter(numerator, [1, -0.8], u) + lfilter([0, 1], [1, -0.8], rng.uniform(-0.02, 0.02, 630))
    x[spike] += 3
    fit = sm.identify(x[:600], u[:600])
    assert fit[0].outliers == spike
    band = fit.forecast(x[:600], u)
    assert ((band.lower[:, 0] <= x[600:620]) & (x[600:620] <= band.upper[:, 0])).all()
    assert (band.upper - band.lower).max() < 1
