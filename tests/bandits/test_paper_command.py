"""`setmember paper`, and the claims of the paper in the files that it writes."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.image import imread

import setmember as sm
from setmember.cli import main
from setmember.model.paper import A2


def paper(*arguments):
    return CliRunner().invoke(main, ["paper", *map(str, arguments)])


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper") / "new" / "folder"
    result = paper("--out", folder, "--seeds", 3, "--seed", 5)
    assert result.exit_code == 0, result.output
    return folder, result.stdout


def table(written, name):
    return pd.read_csv(written[0] / f"{name}.csv", index_col=["step", "seed"])


@pytest.mark.parametrize("name", ["figure1", "figure2"])
def test_both_halves_of_a_picture_are_drawn(written, name):
    for half in np.array_split(imread(written[0] / f"{name}.png")[..., :3], 2, axis=1):
        assert (np.ptp(half, axis=-1) > 0.3).sum() > 500


def test_ols_levels_off_while_the_estimator_falls(written):
    errors = table(written, "figure1")
    assert list(errors.loc[300].index) == [5, 6, 7]
    middle, last = errors.loc[150].median(), errors.loc[300].median()
    assert last.ols > max(0.15, 0.7 * middle.ols)
    assert last.set_membership < min(0.1, middle.set_membership)
    assert f"{last.set_membership:.3f} for estimator (4) and {last.ols:.3f}" in written[1]


def test_the_ols_error_is_that_of_numpy(written):
    states = sm.simulate(A2, sm.Box(1), 300, seed=6)[:101]
    theta = np.linalg.lstsq(states[:-1], states[1:])[0].T
    error = table(written, "figure1").ols[100, 6]
    assert error == pytest.approx(np.linalg.norm(theta - A2, 2), rel=1e-6)


def test_algorithm_1_settles_on_the_stable_mode(written):
    modes = table(written, "figure2b")["mode"].unstack()
    assert modes.shape == (300, 3)
    assert list(modes[5][:4]) == ["A1", "A2", "A3", "A4"]
    assert (modes.loc[251:] == "A1").all(axis=None)
    assert "all A1 in 3 of 3 runs" in written[1]
    assert table(written, "figure2c").norm.unstack().loc[251:].max(axis=None) < 60
    assert (table(written, "figure2a").A1[300] < 0.15).all()


def test_an_estimate_moves_only_when_its_mode_is_chosen(written):
    errors = table(written, "figure2a").xs(5, level="seed")
    modes = table(written, "figure2b").xs(5, level="seed")["mode"]
    assert list(errors.notna().sum(axis=1)[:4]) == [1, 2, 3, 4]
    for name in errors:
        assert set(modes[errors[name].diff().abs() > 0]) == {name}


def test_bad_usage_is_one_clear_error(tmp_path):
    (tmp_path / "file").touch()
    for arguments, cause in [
        ((), "--out"),
        (("--out", tmp_path, "--seeds", 0), "--seeds"),
        (("--out", tmp_path / "file"), "is a file"),
        (("--out", tmp_path / "file" / "below"), "below"),
    ]:
        result = paper(*arguments)
        assert result.exit_code == 2
        assert cause in result.stderr
