"""Outputs are whole or absent, and users' own files stay."""

import errno
import os

import pytest

from setmember.writing import whole_file, whole_files


def fill_the_disk(path):
    with whole_file(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    old = tmp_path / "old.csv"
    old.write_text("whole")
    for path in (old, tmp_path / "new.csv"):
        with pytest.raises(OSError, match=f"No space.*{path.name}") as caught:
            fill_the_disk(path)
        assert caught.value.filename == str(path)
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "whole")


@pytest.mark.skipif(os.name == "nt", reason="needs links and modes")
def test_a_link_and_the_permissions_stay(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link.csv"
    real.touch(0o640)
    link.symlink_to(real)
    with whole_file(link) as draft:
        assert draft.suffix == ".csv"
        draft.write_text("new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o640,
    )


def write_all(folder, text):
    with whole_files(folder, ["a", "b"]) as drafts:
        for draft in drafts.values():
            draft.write_text(text)


def test_a_folder_is_written_again_unless_the_user_changed_a_file(tmp_path):
    write_all(tmp_path, "first")
    write_all(tmp_path, "second")
    (tmp_path / "b").write_text("mine")
    with pytest.raises(FileExistsError, match="did not write"):
        write_all(tmp_path, "third")
    assert [(tmp_path / name).read_text() for name in "ab"] == ["second", "mine"]
