"""macOS opens one file by many spellings. The journal needs the one that git lists."""

import unicodedata

import pytest

from refcoord.claims.arguments import path_target
from refcoord.clients.base import resolved
from refcoord.git.worktree import find_worktree
from refcoord.shell.plan import plans_by_worktree

COMPOSED = "src/Café.py"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)


@pytest.fixture
def tree(macos, tmp_path):
    """Under /private/tmp, which /tmp links to, with a name as Finder stores it."""
    root = tmp_path.resolve() / "private/tmp/Shop"
    for name in (".git/HEAD", ".refcoord/config.toml", DECOMPOSED):
        (root / name).parent.mkdir(parents=True)
        (root / name).touch()
    (tmp_path / "tmp").symlink_to("private/tmp")
    return find_worktree(str(root))


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        (f"private/tmp/Shop/{COMPOSED}", COMPOSED),
        (f"tmp/Shop/{DECOMPOSED}", COMPOSED),
        (f"tmp/shop/{COMPOSED.upper()}", COMPOSED),
        ("tmp/SHOP/Src/New.py", "src/New.py"),
    ],
)
def test_a_file_in_a_payload_an_argument_and_a_command(tree, tmp_path, spelling, name):
    (place,) = resolved(str(tmp_path), spelling)
    assert (find_worktree(place).root, tree.relative(place)) == (tree.root, name)
    assert path_target(tree, str(tmp_path / spelling)).text == name
    ((found, plan),) = plans_by_worktree(f"rm '{tmp_path / spelling}'", tree.root)
    assert [found.relative(write.place) for write in plan.writes] == [name]


def test_a_claim_covers_every_spelling_on_every_system(alice, bob):
    alice.refcoord("claim", DECOMPOSED)
    bob.refcoord("sync")
    assert bob.agent().write(COMPOSED.lower()).denied
