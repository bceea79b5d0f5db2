"""The real commands and a real claim, in a clone that has hooks of its own."""

import pytest

from tests.install.support import snapshot, write_script

SCANNER = "! git diff --cached | grep SECRET"


@pytest.fixture
def newcomer(world, alice):
    """Bob's clone before `init`. Alice holds src/auth.py."""
    alice.refcoord("claim", "src/auth.py")
    return world.clone("Bob", init=False)


def assert_the_claim_stops_commit_and_push(bob):
    bob.refcoord("doctor")
    bob.refcoord("sync")
    assert "Alice" in bob.commit({"src/auth.py": "auth = 2\n"}, code=1).text
    bob.git("commit", "--no-verify", "-m", "Anyway")
    assert "Alice" in bob.git("push", code=1).text
    bob.git("reset", "--hard", "HEAD~")


def test_doctor_notices_a_manager_that_overwrote_our_hook(world, newcomer):
    hook = newcomer.path / ".git/hooks/pre-commit"
    write_script(hook, SCANNER)
    before = snapshot(hook.parent, newcomer.path / ".git/config")
    world.join(newcomer)
    write_script(hook, SCANNER)
    said = newcomer.refcoord("doctor", code=1).text
    assert "pre-commit" in said
    assert "refcoord init" in said
    newcomer.refcoord("init")
    assert_the_claim_stops_commit_and_push(newcomer)
    newcomer.refcoord("uninstall")
    assert snapshot(hook.parent, newcomer.path / ".git/config") == before


def test_a_global_secret_scanner_is_untouched_and_keeps_scanning(world, newcomer):
    home = newcomer.machine.home
    write_script(home / "hooks/pre-commit", SCANNER)
    newcomer.git("config", "--global", "core.hooksPath", home / "hooks")
    before = snapshot(home / "hooks", home / ".gitconfig")
    world.join(newcomer)
    assert_the_claim_stops_commit_and_push(newcomer)
    assert "SECRET" in newcomer.commit({"key": "SECRET"}, code=1).text
    assert snapshot(home / "hooks", home / ".gitconfig") == before


@pytest.mark.parametrize(("theirs", "verdict"), [("exit 0", 0), ("sleep 1; exit 1", 1)])
def test_ours_runs_however_theirs_ends_and_theirs_still_decides(world, newcomer, theirs, verdict):
    write_script(newcomer.path / ".git/hooks/pre-commit", theirs)
    world.join(newcomer)
    assert_the_claim_stops_commit_and_push(newcomer)
    newcomer.commit({"README.md": "# Ours\n"}, code=verdict)
