"""What version 0.1.0 pickled opens whole, and gives the answers that it gave itself."""

import json
import pickle
import zipfile
from pathlib import Path

import pytest
from stored_checks import assert_alike
from stored_things import THINGS, answers

import setmember as sm

PICKLES = zipfile.Path(Path(__file__).parent / "stored" / "pickles-0.1.0.zip")
OLDER_PROTOCOLS = [
    f"{name}.{protocol}"
    for name in ("problem", "auto fit", "cautious bandit")
    for protocol in (0, 2, 5)
]


def loaded(name, folder):
    (path := folder / "old.pickle").write_bytes((PICKLES / f"{name}.pickle").read_bytes())
    return sm.load(path)


@pytest.mark.parametrize("name", [*THINGS, *OLDER_PROTOCOLS])
def test_it_answers_as_it_did(name, tmp_path):
    expected = json.loads((PICKLES / f"{name.partition('.')[0]}.json").read_text())
    assert_alike(answers(loaded(name, tmp_path)), expected)


@pytest.mark.parametrize("name", [*THINGS, *OLDER_PROTOCOLS])
def test_pickle_itself_points_to_load(name):
    with pytest.raises((sm.InputError, TypeError), match=r"sm\.load\(path\)"):
        pickle.loads((PICKLES / f"{name}.pickle").read_bytes())


def test_an_old_fit_takes_part_in_what_is_new(tmp_path):
    fit = loaded("delayed fit", tmp_path)
    fresh = THINGS["delayed fit"]()
    assert fit.problem.layout == fresh.problem.layout
    assert fit.validate(fresh.problem, horizon=3).coverage == 1
    assert fit[0].theta.flags.writeable is fit.problem.X.flags.writeable is False
    sm.save(fit, tmp_path / "new")
    assert answers(sm.load(tmp_path / "new")) == answers(fit)


def test_an_old_refutation_keeps_its_words(tmp_path):
    text = loaded("refuted fit", tmp_path)[0].refutation
    assert text.encode() in (PICKLES / "refuted fit.pickle").read_bytes()
