"""Runs the command in this process, and makes small files for it."""

import json

import numpy as np
from click.testing import CliRunner

import setmember as sm
from setmember.cli import main

THETA = np.array([[0.8, 0.1, 1.0], [-0.2, 0.6, 0.5]])


def run(*arguments, code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def words(text):
    """The text without its line breaks and alignment."""
    return " ".join(text.split())


def fit_json(*arguments):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(run("fit", *arguments, "--json").stdout, parse_constant=refuse)


def recording(steps=400, seed=0, theta=THETA):
    """Columns x1, x2 and u, with noise of at most 0.1."""
    inputs = np.random.default_rng([seed, 7]).uniform(-1, 1, steps + 1)
    return np.column_stack(
        [sm.simulate(theta, sm.Box(0.1), steps, inputs=inputs, seed=seed), inputs]
    )


def save(path, table, header="x1,x2,u"):
    np.savetxt(path, table, delimiter=",", header=header, comments="")
    return path
