"""A clone that is moved or copied, and refcoord upgraded or removed, under live sessions."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import refcoord
from refcoord.system.locks import FileLock, LockTimeoutError
from tests.install.support import path_without_refcoord
from tests.support.world import Checkout, eventually

FRAGMENT = "@@ section: Shop\n- queued\n"


def copy_of(checkout, name):
    return Checkout(checkout.machine, shutil.copytree(checkout.path, checkout.path.parent / name))


def renamed(checkout):
    return Checkout(checkout.machine, checkout.path.rename(checkout.path.parent / "renamed"))


def moved_to_another_disk(checkout):
    copy = copy_of(checkout, "moved")
    checkout.path.rename(checkout.path.parent / "gone")
    return copy


@pytest.mark.parametrize("move", [renamed, moved_to_another_disk])
def test_a_moved_clone_keeps_its_claims_and_its_owners(alice, bob, move):
    agent = alice.agent()
    agent.refcoord("claim", "src/auth.py")
    agent.write("src/auth.py")
    agent.checkout = moved = move(alice)
    agent.settings = moved.path / ".claude/settings.json"
    moved.refcoord("sync")
    assert agent.write("src/auth.py", "again\n").silent
    agent.refcoord("commit", "-m", "Auth", "--release")
    bob.refcoord("claim", "src/auth.py")


def disk_image_of(checkout):
    """A copy that nothing on disk tells from its original."""
    twin = copy_of(checkout, "twin")
    file = twin.path / ".git/refcoord/id"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"inode": file.stat().st_ino}))
    return twin


@pytest.mark.parametrize("has_published", [False, True])
def test_two_writers_with_one_id_never_both_hold_a_path(alice, bob, has_published):
    if has_published:
        alice.refcoord("claim", "README.md")
    twin = disk_image_of(alice)
    alice.refcoord("claim", "src/app.py")
    assert "another clone" in twin.refcoord("claim", "src/app.py", code=3).err
    twin.refcoord("claim", "docs")
    alice.refcoord("claim", "docs", code=3)
    alice.refcoord("release", "--all")
    assert [claim["path"] for claim in bob.refcoord("list", "--json").json["claims"]] == ["docs"]


def test_a_fragment_in_a_copied_clone_lands_once(alice):
    alice.refcoord("inbox", "add", "README.md", stdin=FRAGMENT)
    copy = copy_of(alice, "copy")
    copy.refcoord("inbox", "merge")
    alice.refcoord("inbox", "merge")
    assert [c.read("README.md").count("- queued") for c in (alice, copy)] == [0, 1]


@pytest.fixture
def installed(alice):
    """The package in a folder of its own, which Alice's hooks run."""
    site = alice.machine.home / "site"
    source = Path(refcoord.__file__).parent
    shutil.copytree(source, site / "refcoord", ignore=shutil.ignore_patterns("__py*"))
    shutil.copytree(source.parent / "hooks", site / "refcoord/hooks", dirs_exist_ok=True)
    alice.configure("")
    alice.run(sys.executable, "-m", "refcoord", "init", env={"PYTHONPATH": str(site)})
    alice.machine.env["PATH"] = path_without_refcoord()
    return site / "refcoord"


def is_watched(checkout):
    try:
        with FileLock(str(checkout.path / ".git/refcoord/watch.lock"), timeout=0):
            return False
    except LockTimeoutError:
        return True


def watched_agent(checkout):
    agent = checkout.agent()
    eventually(lambda: checkout.sql("SELECT 1 FROM meta WHERE key = 'presence_at'"))
    assert is_watched(checkout)
    return agent


def test_an_upgrade_takes_effect_at_the_next_hook_and_replaces_the_sync(alice, installed):
    agent = watched_agent(alice)
    agent.write("src/app.py")
    alice.agent()
    wording = installed / "agent/stop.py"
    wording.write_text(wording.read_text().replace("uncommitted changes", "UPGRADED changes"))
    (installed / "__init__.py").touch()
    eventually(lambda: not is_watched(alice))
    assert "UPGRADED changes in src/app.py" in agent.stop().warning
    eventually(lambda: is_watched(alice))


def test_after_removal_nothing_is_in_the_way_and_the_sync_ends(alice, installed):
    agent = watched_agent(alice)
    shutil.rmtree(installed)
    eventually(lambda: not is_watched(alice))
    assert agent.write("src/app.py").silent
    assert agent.bash("git commit -qam App && git push -q").result.text == ""
    assert agent.stop().silent
