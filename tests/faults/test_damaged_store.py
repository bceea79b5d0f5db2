"""The store tells damage to itself from a bad record."""

import shutil
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from refcoord.sync.store import DamagedStoreError, Store


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def objects(path):
    """The files of a commit and of its one blob."""
    with closing(Store(str(path), "sha1")) as store:
        commit = store.commit(None, {"a": b"text"}, 1, chain=False)
        store.set_tip("claims", commit)
        store.verify()
        names = {"commit": commit, "blob": store.listing(commit)["a"]}
    return {kind: f"objects/{name[:2]}/{name[2:]}" for kind, name in names.items()}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("HEAD", None),
        ("objects", None),
        ("config", b"[\0"),
        ("packed-refs", b"junk\n"),
        ("refs/fetched/claims", b""),
        ("refs/fetched/claims", b"\xff" * 41),
        ("commit", None),
        ("commit", b""),
        ("blob", None),
        ("blob", zlib.compress(b"blob 4\0text")[:-6]),
        ("blob", zlib.compress(b"blob 4\0else")),
    ],
)
def test_a_missing_or_corrupt_part_is_damage(path, objects, name, content):
    part = Path(path, objects.get(name, name))
    if part.is_dir():
        shutil.rmtree(part)
    elif part.exists():
        part.chmod(0o600)
        part.unlink()
    if content is not None:
        part.write_bytes(content)
    with pytest.raises(DamagedStoreError), closing(Store(str(path), "sha1")) as store:
        store.verify()
