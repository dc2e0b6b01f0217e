"""The step of the grid that readings lie on."""

import numpy as np
import pytest

from setmember.estimation.visible_rounding import visible_steps

SIGNAL = 30 + 8 * np.sin(np.arange(600) / 50) + np.random.default_rng(0).normal(0, 0.3, 600)


@pytest.mark.parametrize(
    ("readings", "step"),
    [
        (SIGNAL.round(1), 0.1),
        (SIGNAL.round(5), 1e-5),
        (SIGNAL.round() - 30, 1),
        (np.minimum(SIGNAL + 65, 100).round(1), 0.1),
        (SIGNAL.round(1) - SIGNAL.round(1).mean(), 0.1),
        ((SIGNAL / 0.2).round() * 0.2, 0.2),
        ((SIGNAL / 0.32226).round() * 0.32226 + 0.123456789, 0.32226),
        (((SIGNAL / 0.32226).round() * 0.32226).round(2), 0.32226),
        (np.array([float(f"{value:.2e}") for value in SIGNAL - 25]), 0.1),
        (np.where(np.arange(600) % 7, SIGNAL.round(2), np.nan), 0.01),
        (np.tile(SIGNAL.round(1), 50) * 1e-20, 1e-21),
    ],
)
def test_a_grid_is_found(readings, step):
    assert visible_steps(readings[None])[0] == pytest.approx(step, rel=0.01, abs=0)


def test_a_grid_shows_through_single_precision():
    readings = np.array([SIGNAL.round(2), SIGNAL], dtype=np.float32).astype(float)
    np.testing.assert_allclose(visible_steps(readings, 2.0**-23), [0.01, 0], rtol=0.01)


@pytest.mark.parametrize("count", [0, 1, 2, 5, 20, 5000])
def test_unrounded_readings_show_none(count):
    readings = np.random.default_rng(count).normal(size=(200, count))
    assert not visible_steps(readings).any()
    assert not visible_steps(np.full((1, count), 2.5)).any()
