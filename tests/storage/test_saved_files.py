"""The file that `sm.save` writes, what `sm.load` refuses, and --save."""

import json
import pickle
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pytest
from click.testing import CliRunner
from scipy.io import loadmat
from stored_things import THINGS, answers, pairs, recording

import setmember as sm
from setmember.cli import main


@pytest.fixture
def path(tmp_path):
    sm.save(THINGS["box fit"](), tmp_path / "fit.sm")
    return tmp_path / "fit.sm"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(contents := json.loads(members["setmember.json"]))
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"setmember.json": json.dumps(contents)}).items():
            archive.writestr(name, content)


def test_numpy_alone_reads_the_file_and_the_same_fit_gives_the_same_bytes(path):
    with np.load(path, allow_pickle=False) as archive:
        contents = json.loads(archive["setmember.json"])
        fit = contents["things"][contents["saved"]["thing"]]
        ((label, answer),) = fit["state"]["answers"]["pairs"]
        theta = archive[str(answer["dict"]["theta"]["array"])]
    assert (contents["format"], fit["kind"], label) == (1, "fit", 0)
    assert (theta == sm.load(path)[0].theta).all()
    sm.save(sm.load(path), path.with_name("again"))
    assert path.with_name("again").read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda contents: contents.update(format=2), "format 2, and this setmember reads up to"),
        (lambda contents: contents["things"][0].update(kind="torus"), "'torus', which takes a new"),
        (lambda contents: contents["things"][1]["state"].update(weights=1), "newer.*weights"),
        (lambda contents: contents["things"][-1]["state"].update(weights=1), "newer.*weights"),
    ],
)
def test_what_a_newer_version_added_is_not_passed_over(path, change, message):
    rewrite(path, change)
    with pytest.raises(sm.InputError, match=message):
        sm.load(path)


@pytest.mark.parametrize("pickled", [False, True])
def test_a_cut_file_is_refused_wherever_it_ends(path, pickled):
    whole = pickle.dumps(sm.load(path)) if pickled else path.read_bytes()
    for length in [*range(0, len(whole), 53), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(sm.InputError, match=r"fit\.sm cannot be loaded. It is (cut|empty)"):
            sm.load(path)


def test_a_changed_byte_is_refused_or_changes_nothing(path):
    whole, expected, refused = path.read_bytes(), answers(sm.load(path)), 0
    for place in range(0, len(whole), 29):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            assert answers(sm.load(path)) == expected
        except sm.InputError:
            refused += 1
    assert refused > 100


def test_foreign_files_are_named_as_such(path):
    folder, fit = path.parent, sm.load(path)
    (folder / "log.csv").write_text("level,flow\n1,2\n")
    np.savez(folder / "arrays.npz", x=[1])
    (folder / "other.pickle").write_bytes(pickle.dumps([fit, Path("x")]))
    (folder / "numbers.pickle").write_bytes(pickle.dumps({"x": np.ones(3)}))
    joblib.dump(fit, folder / "model.joblib")
    sm.save(fit, folder / "model.MAT")
    assert (loadmat(folder / "model.MAT", appendmat=False)["Theta"] == fit[0].theta).all()
    for name, message in {
        "log.csv": "not written by sm.save",
        "arrays.npz": "an archive that sm.save did not write",
        "other.pickle": "holds <pathlib",
        "numbers.pickle": "nothing of setmember",
        "model.joblib": "joblib wrote it",
        "model.MAT": "is an export",
    }.items():
        with pytest.raises(sm.InputError, match=message):
            sm.load(folder / name)
    with pytest.raises(FileNotFoundError):
        sm.load(folder / "nothing")


def test_a_pickle_is_never_run(tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    (tmp_path / "marker.pickle").write_bytes(pickle.dumps([sm.Box(1), Marker()]))
    with pytest.raises(sm.InputError, match=r"io\.open"):
        sm.load(tmp_path / "marker.pickle")
    assert not (tmp_path / "ran").exists()


def test_a_save_that_fails_leaves_the_old_file(path):
    before = path.read_bytes()
    for thing in [sm.load(path), print], np.ones(3), "text":
        with pytest.raises(sm.InputError, match="takes problems, fits"):
            sm.save(thing, path)
    with pytest.raises(sm.InputError, match="the thing and then a path"):
        sm.save(path, sm.load(path))
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_a_fit_needs_neither_its_plugin_nor_that_plugin_s_classes(path):
    problem = sm.Problem.from_pairs(*pairs(40), sm.Box(1))
    info = {"gaps": np.arange(2), "worst": -np.inf, "ok": np.True_, 3: (1, None), "log": Path("x")}
    theta = sm.estimate(problem)[0].theta + 1e-3
    plugin = sm.Backend(
        "mine", solve=lambda group: sm.Solution(theta, info=info), objective="feasibility"
    )
    sm.save(sm.estimate(problem, backend=plugin), path)
    fit = sm.load(path)
    assert (fit.backend, fit[0].theta.tolist()) == ("mine", theta.tolist())
    np.testing.assert_equal(fit[0].info, info | {"log": repr(Path("x"))})


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def log(tmp_path):
    states, inputs = recording()
    states.join(inputs)[3:].to_csv(tmp_path / "log.csv", index=False)
    return tmp_path / "log.csv"


@pytest.mark.parametrize("words", [["fit", "--noise", 0.2, "--delay", 2, "--offset"], ["identify"]])
def test_the_command_saves_the_fit_that_it_prints(log, path, words):
    result = command(*words, log, "--inputs", "heat,pump", "--horizon", 3, "--json", "--save", path)
    fit = sm.load(path)
    assert fit[0].theta.tolist() == json.loads(result.stdout)["modes"]["0"]["theta"]
    assert fit[0].layout.row_labels == ["T °C", "level"]
    assert bool(fit.candidates) == (words == ["identify"])
    assert "--save" not in result.stdout


def test_the_command_checks_the_path_first_and_spares_its_input(log):
    before = log.read_bytes()
    for target, message in (log, "would replace"), (log / "x", "no folder"), (log.parent, "folder"):
        result = command("fit", log, "--noise", "auto", "--save", target)
        assert (result.exit_code, result.stdout, log.read_bytes()) == (2, "", before)
        assert message in result.stderr
