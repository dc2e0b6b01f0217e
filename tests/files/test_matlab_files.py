"""The ways that MATLAB and Simulink nest a recording, and variables that the model does not use."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from matio import save_to_mat
from scipy.io import savemat
from scipy.sparse import eye

import setmember as sm
from setmember.files import read_problem

pytestmark = pytest.mark.filterwarnings("ignore:.*MATLAB")

W = sm.Box(1)
VALUES = np.random.default_rng(5).normal(size=(30, 2))
A, B = VALUES.T
TIME = np.r_[:10, 12:32] / 4
KEPT = [*range(9), *range(10, 29)]
STAMPS = pd.Timestamp("2024-05-06 23:59:57") + pd.to_timedelta(TIME, "s")


def structs(*items):
    """A struct array with an element for each of these dicts."""
    array = np.empty((1, len(items)), [(field, object) for field in items[0]])
    array[0] = [tuple(item.values()) for item in items]
    return array


def scope(*signals):
    items = ({"values": values, "dimensions": 1.0, "label": label} for label, values in signals)
    return structs({"time": TIME[:, None], "signals": structs(*items), "blockName": "rig/Scope"})


def samples():
    rows = zip(TIME, A, B, strict=True)
    return structs(*({"t": t, "a": a, "b": b, "note": "ok"} for t, a, b in rows))


FILES = {
    "structure with time": (lambda: {"out": scope(("a", A), ("b", B))}, ["a", "b"]),
    "unlabelled signals": (lambda: {"out": scope(("", A), ("", B))}, ["signals(1)", "signals(2)"]),
    "time along the third axis": (
        lambda: {"out": scope(("x", VALUES.T[:, None]))},
        ["x[1]", "x[2]"],
    ),
    "two scopes": (lambda: {"p": scope(("a", A)), "q": scope(("b", B))}, ["p.a", "q.b"]),
    "an element for each sample": (lambda: {"log": samples()}, ["a", "b"]),
    "an element for each channel": (
        lambda: {"t": TIME, "Y": structs({"Name": "a", "Data": A}, {"Name": "b", "Data": B})},
        ["Y.a", "Y.b"],
    ),
    "table": (lambda: {"T": pd.DataFrame({"t": TIME, "a": A, "b": B})}, ["a", "b"]),
    "timetable": (lambda: {"T": pd.DataFrame({"a": A, "b": B}, STAMPS)}, ["a", "b"]),
    "a date and a duration": (
        lambda: {
            "day": STAMPS.normalize().to_numpy(),
            "at": (STAMPS - STAMPS.normalize()).to_numpy().astype("m8[ms]"),
            "x": VALUES,
        },
        ["x[1]", "x[2]"],
    ),
}


@pytest.mark.parametrize("version", ["v7", "v7.3"])
@pytest.mark.parametrize("name", FILES)
def test_a_nested_recording(tmp_path, name, version):
    variables, names = FILES[name]
    save_to_mat(tmp_path / "log.mat", variables(), version=version)
    data = read_problem(tmp_path / "log.mat", W)
    assert (data.problem.layout.row_labels, data.sources[0].period) == (names, 0.25)
    np.testing.assert_array_equal(data.problem.X, VALUES[KEPT])


def test_a_field_needs_no_path(tmp_path):
    savemat(tmp_path / "log.mat", {"run": {"a": A, "b": B}, "gain": 2.0})
    np.testing.assert_array_equal(
        read_problem(tmp_path / "log.mat", W, states="a,run.b").problem.Y, VALUES[1:]
    )


@pytest.mark.parametrize("suffix", [".mat", ".npz", ".parquet"])
def test_what_the_model_does_not_use_blocks_nothing(tmp_path, suffix):
    path = tmp_path / f"log{suffix}"
    others = {"z": A * 1j, "long": np.ones(500), "cube": np.ones((30, 4, 4))}
    if suffix == ".mat":
        cells = np.array([np.ones(3), "text", {"k": 1}], dtype=object)
        savemat(path, {"a": A, "b": B, "sparse": eye(30), "cells": cells, **others})
    elif suffix == ".npz":
        np.savez(path, a=A, b=B, pickled=np.array([{}] * 30), raw=[b"\xff"] * 30, **others)
    else:
        others = {"raw": [b"\xff\x00"] * 30, "lists": [[1, 2]] * 30, "none": [None] * 30}
        pyarrow.parquet.write_table(pa.table({"a": A, "b": B, **others}), path)
    for problem in (read_problem(paths, W, states="a,b").problem for paths in (path, [path] * 2)):
        np.testing.assert_array_equal(problem.Y[-29:], VALUES[1:])
