"""Files of format 1 go on opening, whatever has been renamed since they were written."""

import json
import zipfile
from pathlib import Path

import pytest
from stored_checks import assert_alike
from stored_things import answers, recording

import setmember as sm

FILES = zipfile.Path(Path(__file__).parent / "stored" / "format-1.zip")
NAMES = [file.stem for file in FILES.iterdir() if file.suffix == ".json"]


def loaded(name, folder):
    (path := folder / "old.sm").write_bytes((FILES / f"{name}.sm").read_bytes())
    return sm.load(path)


@pytest.mark.parametrize("name", NAMES)
def test_it_answers_as_it_did(name, tmp_path):
    found = answers(loaded(name, tmp_path))
    expected = json.loads((FILES / f"{name}.json").read_text())
    if "sensor" in name or "outliers" in name:
        # These sets are enclosures, which a later version may tighten.
        for mode in expected.keys() - {"problem", "backend", "point"}:
            del found[mode]["set"], expected[mode]["set"]
    assert_alike(found, expected)


def test_a_monitor_goes_on_watching(tmp_path):
    monitor, (x, u) = loaded("monitor", tmp_path), recording()
    assert (monitor.update(x.iloc[30], u.iloc[30]), monitor.watching) == (None, 4)
    assert monitor.update(x.iloc[31] + 2, u.iloc[31]).row == 31
