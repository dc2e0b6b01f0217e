"""The step response's band, and the two pictures of responses."""

import numpy as np
import pytest

import control
import setmember as sm
from plants import experiment, random_plant, response
from setmember.estimation.statespace import statespace
from setmember.plots import plot_bode, plot_step


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(1)
    truth = random_plant(rng, 0.8, d=2, m=2, lags=2)
    return truth, sm.estimate(experiment(rng, truth, sm.Box(0.1), 200, lags=2, delay=[-1, 3]))


def steps_of(theta, layout):
    system = statespace(theta, layout, 1.0)
    return control.step_response(system, np.arange(31)).outputs.transpose(2, 0, 1)


def test_the_band_holds_the_steps_of_python_control(fitted):
    truth, fit = fitted
    lower, middle, upper = sm.step_response(fit[0], 30)
    assert middle == pytest.approx(steps_of(fit[0].theta, fit[0].layout), abs=1e-12)
    members = np.array([steps_of(at, fit[0].layout) for at in [truth, *fit[0].set.sample(60)]])
    assert ((lower <= members) & (members <= upper)).all()
    assert (upper - lower)[-1].max() < 4 * np.ptp(members[:, -1], axis=0).max()


def test_the_offset_and_the_noise_play_no_part():
    inputs = np.column_stack([np.random.default_rng(0).normal(size=2000), np.ones(2000)])
    noise = sm.Box(lower=[1.0], upper=[1.2])
    states = sm.simulate([[0.5, 2, 30]], noise, 2000, inputs=inputs)
    problem = sm.Problem.from_trajectory(states, noise, inputs=inputs[:, 0], offset=True)
    band = np.array(sm.step_response(sm.estimate(problem, check=False)[0], 2))[..., 0, 0]
    assert band == pytest.approx(np.tile([0, 2, 3], (3, 1)), abs=0.01)


def in_band(axes, along, values):
    return axes.collections[0].get_paths()[0].contains_points(np.c_[along, values]).all()


def test_the_truth_is_drawn_inside_each_band(fitted):
    truth, fit = fitted
    layout, omega = fit[0].layout, np.geomspace(0.01, 3, 60)
    gain, phase = plot_bode(fit, omega, period=2, outputs=["x2"], inputs=[1]).axes
    true = np.array([response(truth, layout, each)[1, 1] for each in omega[1:-1]])
    assert in_band(gain, omega[1:-1] / 2, np.abs(true))
    assert in_band(phase, omega[1:-1] / 2, np.degrees(np.unwrap(np.angle(true))))
    assert not in_band(gain, omega[1:-1] / 2, 1.2 * np.abs(true))
    panel = plot_step(fit[0], 30, period=2).axes[2]
    assert in_band(panel, 2 * np.arange(1, 30), steps_of(truth, layout)[1:30, 1, 0])


@pytest.mark.parametrize("draw", [plot_bode, plot_step])
def test_modes_and_unbounded_sets_are_drawn(draw):
    inputs, modes = np.column_stack([np.arange(40) % 3, np.zeros(40)]), np.arange(40) // 20
    thetas = [[[1.0, 1, 0]], [[0.5, 1, 0]]]
    states = sm.simulate(thetas, sm.Box(0.1), 40, inputs=inputs, modes=modes)
    problem = sm.Problem.from_trajectory(states, sm.Box(0.1), inputs=inputs, modes=modes)
    figure = draw(sm.estimate(problem))
    assert [text.get_text() for text in figure.axes[0].get_legend().texts] == ["mode 0", "mode 1"]
    assert figure._repr_png_()


@pytest.mark.parametrize("draw", [plot_bode, plot_step])
def test_a_refuted_model_says_so(draw):
    X = experiment(np.random.default_rng(0), np.array([[0.5, -0.1, 1]]), sm.Box(0.1), 999, 2).X
    fit = sm.estimate(sm.Problem.from_trajectory(X[:, 0], "auto", inputs=X[:, 2]))
    with pytest.warns(sm.RefutedModelWarning):
        assert "no guarantee" in draw(fit).get_suptitle()


def test_bad_requests(fitted):
    fit = fitted[1]
    no_inputs = sm.estimate(sm.Problem.from_trajectory([1, 2, 4], sm.Box(0.1)))
    for request, cause in [
        (lambda: sm.step_response(fit), "one mode"),
        (lambda: sm.step_response(fit[0], 0), "steps"),
        (lambda: sm.step_response(fit[0], 10**9), "fewer"),
        (lambda: plot_step(no_inputs), "needs inputs"),
        (lambda: plot_step(fit, period=0), "period"),
        (lambda: plot_bode(fit, [0, 1]), "positive"),
        (lambda: plot_bode(fit, inputs=["valve"]), "valve"),
        (lambda: plot_bode(fit, outputs=[]), "empty"),
    ]:
        with pytest.raises(sm.InputError, match=cause):
            request()
