"""Steady-state gains and slowest time constants of public recordings, where the model stands.

Usage: python benchmarks/ratios/recorded_gains.py FOLDER, with the files that recordings.py names.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from recordings import COLUMNS
from tables import table

import setmember as sm
from setmember.cli.dynamics import dynamics_of
from setmember.files import read_problem


def structures(record):
    """What `identify` chooses; then its best of 1 and of 2 lags, without and with sensor noise."""
    tried = [each.keywords() for each in sm.identify(record.states, record.inputs).candidates]
    yield tried[0]
    for lags in (1, 2):
        small = next(each for each in tried if each["lags"] == lags >= each["input_lags"])
        yield from (small | {"sensor_noise": kind} for kind in (None, "auto"))


def interval(lower, _, upper):
    return f"{lower:.3g} to {upper:.3g}"


def rows(path):
    states, inputs = COLUMNS[path.name]
    data = read_problem(path, "auto", states=states, inputs=inputs)
    for structure in structures(data.records[0]):
        mode = sm.estimate(sm.Problem.from_record(data.records[0], **structure))[0]
        model = ", ".join(f"{key} {value}" for key, value in structure.items() if value)
        if mode.refuted:
            yield [path.name, model, "refuted", ""]
        else:
            found = dynamics_of(mode, data)
            gains = "; ".join(interval(*gain) for gain in np.transpose(found.gains[:, 0]))
            yield [
                path.name,
                model,
                gains,
                interval(*found.time_constant) + " steps" * (not found.period),
            ]


if __name__ == "__main__":
    warnings.simplefilter("ignore", sm.RefutedModelWarning)
    found = (row for name in COLUMNS for row in rows(Path(sys.argv[1], name)))
    table(["recording", "model", "gain from each input", "time constant"], found)
