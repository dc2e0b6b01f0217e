"""Exported programs, read back by other tools."""

import highspy
import numpy as np
import pytest
from bench_plugins import honest
from click.testing import CliRunner
from scipy.io import loadmat
from scipy.sparse import csc_matrix

import setmember as sm
from setmember.bench import Case, Suite, export, family_case, write_program
from setmember.cli import main

CASE = family_case("stable", n=100)
ARRAYS = ("P", "q", "G", "lower", "upper")


def exported(folder, *words):
    words = ["export", "--suite", "smoke", "--case", CASE.name, "--out", str(folder), *words]
    return CliRunner().invoke(main, words)


@pytest.mark.parametrize(("format", "load"), [("npz", np.load), ("mat", loadmat)])
def test_the_files_hold_exactly_what_a_backend_is_handed(tmp_path, format, load):
    handed = []

    def keep(qp):
        handed.append([np.array(each) for each in qp[:5]])
        return honest(qp)

    sm.estimate(CASE.build().problem, backend=sm.Backend.from_qp("keep", keep))
    assert exported(tmp_path, "--format", format).output == f"{CASE.name}: {len(handed)} programs\n"
    for path, arrays in zip(sorted(tmp_path.glob(f"*.{format}")), handed, strict=True):
        found = load(path)
        assert all(map(np.array_equal, (found[k].ravel() for k in ARRAYS), map(np.ravel, arrays)))


@pytest.mark.parametrize("backend", ["daqp", "highs"])
def test_highs_solves_the_mps_file_of_the_whole_problem_to_the_same_answer(tmp_path, backend):
    assert exported(tmp_path, "--format", "mps", "--backend", f"{backend}:plain").exit_code == 0
    [path] = tmp_path.glob("*.mps")
    highs = highspy.Highs()
    highs.silent()
    assert highs.readModel(str(path)) == highspy.HighsStatus.kOk
    highs.run()
    x, problem = np.array(highs.getSolution().col_value), CASE.build().problem
    if backend == "highs":
        assert x[-1] == pytest.approx(sm.noise_scale(problem), 1e-6)
    else:
        assert x == pytest.approx(sm.estimate(problem)[0].theta.ravel(), abs=1e-5)


def test_the_last_file_is_the_program_that_the_error_carries(tmp_path):
    result = exported(tmp_path, "--backend", "osqp", "--options", '{"max_iter": 2}')
    last = max(tmp_path.glob("*.npz"))
    assert f"the last is {last.name}; failed: Backend 'osqp'" in result.output
    with pytest.raises(sm.BackendError) as caught:
        sm.estimate(CASE.build().problem, backend="osqp", options={"max_iter": 2})
    write_program(caught.value.program, tmp_path / "bug.npz")
    assert all(np.array_equal(np.load(last)[k], np.load(tmp_path / "bug.npz")[k]) for k in ARRAYS)


def test_a_users_file_is_kept_and_a_backend_without_programs_is_refused(tmp_path):
    own = tmp_path / f"{CASE.name}-001.npz"
    own.write_text("my own")
    assert (exported(tmp_path).exit_code, own.read_text()) == (2, "my own")
    assert "no programs" in exported(tmp_path, "--backend", "ols").stderr


def test_any_name_of_a_case_gives_files_of_its_own_in_the_folder(tmp_path):
    suite = Suite("odd", [Case(name, CASE.build, 100, 4) for name in ("a/{b}", "a {b}")])
    files = [file for each in export(suite, tmp_path, backend="daqp:plain") for file in each.files]
    assert sorted(files) == sorted(tmp_path.glob("*.npz"))
    assert len(files) == 2


def test_a_sparse_program_stays_sparse(tmp_path):
    dense, sparse = (
        np.load(
            export("smoke", tmp_path / name, backend=f"{name}:plain", cases=[CASE.name])[0].files[0]
        )
        for name in ("daqp", "clarabel")
    )
    G = csc_matrix((sparse["G_data"], sparse["G_indices"], sparse["G_indptr"]), sparse["G_shape"])
    assert np.array_equal(G.toarray(), dense["G"])
