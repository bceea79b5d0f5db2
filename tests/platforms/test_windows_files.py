"""Windows denies what POSIX allows: replacing or deleting a file that is open or read-only."""

import os
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest

from refcoord.system import files


@pytest.fixture
def open_elsewhere(windows, monkeypatch):
    """For each file, through how many of our pauses another process keeps it open."""
    held = {}

    def strict(call):
        def checked(*paths):
            target = Path(paths[-1])
            is_read_only = target.exists() and not target.stat().st_mode & stat.S_IWRITE
            if held.get(target, 0) > 0 or is_read_only:
                raise PermissionError(13, "Access is denied", str(target))
            call(*paths)

        return checked

    def pause(_):
        held.update({file: pauses - 1 for file, pauses in held.items()})

    calls = {"replace": strict(os.replace), "unlink": strict(os.unlink)}
    monkeypatch.setattr(files, "os", SimpleNamespace(**vars(os) | calls))
    monkeypatch.setattr(files, "time", SimpleNamespace(sleep=pause))
    return held


@pytest.fixture
def file(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    return tmp_path / "file"


def test_writing_and_removing_wait_for_a_reader(open_elsewhere, file):
    open_elsewhere[file] = 3
    files.write_atomically(str(file), b"new")
    assert file.read_bytes() == b"new"

    open_elsewhere[file] = 3
    files.remove(str(file))
    assert not file.exists()


def test_a_file_that_stays_open_is_named_and_left_whole(open_elsewhere, file):
    open_elsewhere[file] = 1000
    with pytest.raises(PermissionError) as denial:
        files.write_atomically(str(file), b"new")
    assert denial.value.filename == str(file)
    assert (list(file.parent.iterdir()), file.read_bytes()) == ([file], b"old")


def test_a_store_goes_with_its_read_only_objects(open_elsewhere, tmp_path):
    pack = tmp_path / "store/objects/pack/one.pack"
    files.write_atomically(str(pack), b"PACK", 0o444)
    open_elsewhere[pack] = 2

    files.remove_tree(str(tmp_path / "store"))

    assert not list(tmp_path.iterdir())


def test_removing_a_tree_spares_what_a_link_in_it_leads_to(file, tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "store/link").symlink_to(tmp_path, target_is_directory=True)
    files.remove_tree(str(tmp_path / "store"))
    assert list(tmp_path.iterdir()) == [file]


def test_a_folder_is_no_file_though_windows_calls_it_a_denial(open_elsewhere, file, monkeypatch):
    def denied(path, _, buffering):
        raise PermissionError(13, "Permission denied", path)

    monkeypatch.setattr(files, "open", denied, raising=False)
    assert files.read_bytes(str(file.parent)) is None
    with pytest.raises(PermissionError):
        files.read_bytes(str(file))
