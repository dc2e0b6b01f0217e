"""`setmember fit --sensor-noise`."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from sensor_reference import COUPLED, SLOW, readings
from setmember.cli import main


def fit(path, options, code=0):
    result = CliRunner().invoke(main, ["fit", str(path), *options.split()], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stdout if "--json" in options else " ".join(result.output.split())


def saved(path, y, u, header="x,u"):
    np.savetxt(path, np.hstack([y, u]), delimiter=",", header=header, comments="")
    return path


@pytest.fixture
def slow(tmp_path):
    return saved(tmp_path / "slow.csv", *readings(SLOW, 0.002, 0.05))


def test_given_bounds_are_shown_with_a_forecast_and_a_plot(slow, tmp_path):
    options = "--inputs u --noise 0.002 --sensor-noise 0.05 --bounds --validate 0.3 --horizon 5"
    text = fit(slow, f"{options} --plot {tmp_path / 'band.png'}")
    assert "read as x + v" in text
    assert "x |w| <= 0.002 |v| <= 0.05" in text
    assert "noises stay within their bounds" in text
    assert "the set survives" in text
    assert (tmp_path / "band.png").exists()


def test_no_process_noise_and_a_bound_for_each_state_in_json(tmp_path):
    path = saved(tmp_path / "two.csv", *readings(COUPLED, 0.0, 0.03, steps=200), "a,b,u,v")
    options = f"--inputs u,v --noise none --sensor-noise 0.03,0.04 --json --validate {path}"
    mode = json.loads(fit(path, f"{options} --plot {tmp_path / 'fit.png'}"))["modes"]["0"]
    assert (mode["noise"], mode["sensor_noise"]) == (None, [0.03, 0.04])
    assert ((mode["lower"] <= COUPLED) & (mode["upper"] >= COUPLED)).all()
    assert mode["validation"]["survives"]


def test_estimated_bounds_are_called_so(slow):
    text = fit(slow, "--inputs u --noise auto --sensor-noise auto --bounds")
    assert "Process noise w: estimated. Sensor noise v: estimated." in text
    assert "Intervals, conditional on the estimated noise bound" in text


def test_a_spike_is_named_by_its_line(tmp_path):
    y, u = readings(SLOW, 0.002, 0.05)
    y[123] += 0.5
    text = fit(
        saved(tmp_path / "spike.csv", y, u), "--inputs u --noise 0.002 --sensor-noise 0.05", 3
    )
    assert "No model fits within these noise bounds" in text
    assert "125" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--noise none", "give --sensor-noise"),
        ("--noise 1 --sensor-noise much", "--sensor-noise takes a bound"),
        ("--noise 1 --sensor-noise 1,2", "one for each of the 1 states"),
    ],
)
def test_bad_options_get_a_sentence(slow, options, message):
    assert message in fit(slow, f"--inputs u {options}", 2)
