"""The shipped `pre-receive` hook on a bare remote, against a clone that has no hooks."""

import pytest

from refcoord.install.files import template

CONFIG = ".refcoord/config.toml"


@pytest.fixture
def mallory(world, alice):
    hook = world.remote / "hooks/pre-receive"
    hook.write_text(template("server/pre-receive"))
    hook.chmod(0o755)
    alice.refcoord("claim", "src/auth.py")
    return world.clone("Mallory", init=False)


def test_only_the_holder_pushes_until_the_release(alice, mallory):
    alice.commit({"src/auth.py": "auth = 2\n"})
    alice.git("push")
    mallory.git("pull")
    mallory.commit({"README.md": "Mine\n"})
    mallory.git("push", "origin", "main", "main:spare")
    mallory.git("push", "origin", ":spare")
    mallory.commit({"src/auth.py": "auth = 3\n"})
    for refspec in ("main", "HEAD:topic"):
        assert 'claimed by "Alice"' in mallory.git("push", "origin", refspec, code=1).err
    alice.refcoord("release", "--all")
    mallory.git("push")


def test_guards_a_remote_whose_head_names_no_branch(world, mallory):
    world.server().git("symbolic-ref", "HEAD", "refs/heads/master")
    mallory.commit({"src/auth.py": "auth = 2\n"})
    assert "this push is refused" in mallory.git("push", code=1).err


def test_broken_settings_reject_code_but_not_claims_or_the_repair(alice, mallory):
    mallory.commit({CONFIG: "[paths\n"})
    mallory.git("push")
    mallory.commit({"README.md": "Mine\n"})
    assert "cannot check this push" in mallory.git("push", code=1).err
    alice.refcoord("claim", "docs")
    mallory.commit({CONFIG: alice.read(CONFIG)})
    mallory.git("push")
