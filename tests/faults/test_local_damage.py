"""A view or a store that is corrupt or gone is rebuilt by itself, and no work pays for it."""

import random
import shutil

import pytest

from tests.support.world import eventually

FRAGMENT = "@@ section: Shop\n- queued\n"
PAGE = 4096


def state(checkout):
    return checkout.path / ".git/refcoord"


def settled_view(checkout):
    checkout.sql("PRAGMA wal_checkpoint(TRUNCATE)")
    return state(checkout) / "view.db"


def deleted(checkout):
    (state(checkout) / "view.db").unlink()


def emptied(checkout):
    settled_view(checkout).write_bytes(b"")


def overwritten(checkout):
    view = settled_view(checkout)
    view.write_bytes(random.Random(0).randbytes(view.stat().st_size))


def cut_short(checkout):
    view = settled_view(checkout)
    view.write_bytes(view.read_bytes()[: 3 * PAGE])


def spoil_page_of(checkout, name):
    [(page,)] = checkout.sql("SELECT rootpage FROM sqlite_schema WHERE name = ?", name)
    with settled_view(checkout).open("r+b") as view:
        view.seek((page - 1) * PAGE)
        view.write(b"\xff" * PAGE)


def one_table_spoilt(checkout):
    spoil_page_of(checkout, "claims")


VIEW_DAMAGE = pytest.mark.parametrize(
    "damage", [deleted, emptied, overwritten, cut_short, one_table_spoilt]
)


@VIEW_DAMAGE
def test_the_next_write_is_still_refused_with_no_network(world, alice, bob, damage):
    alice.refcoord("claim", "src/auth.py")
    agent = bob.agent()
    agent.refcoord("claim", "docs")
    damage(bob)
    shutil.move(world.remote, world.root / "away")
    answer = agent.write("src/auth.py")
    assert "Alice" in answer.denied
    assert "has been rebuilt" in answer.denied
    assert not answer.warning
    assert agent.write("docs/guide.md").silent
    assert bob.agent().write("docs/guide.md").denied


@VIEW_DAMAGE
def test_owners_fragments_and_rescue_copies_outlive_the_view(solo, damage):
    first, second = solo.agent(), solo.agent()
    first.write("src/app.py", "first's\n")
    first.write("src/auth.py", "lost\n")
    first.refcoord("inbox", "add", "README.md", stdin=FRAGMENT)
    solo.git("restore", "src/auth.py")
    damage(solo)
    assert second.write("src/app.py").denied
    assert first.name in second.bash("git commit -am Sweep", code=1).result.err
    first.refcoord("rescue")
    assert solo.read("src/auth.py") == "lost\n"
    first.refcoord("commit", "-m", "Mine")
    first.refcoord("inbox", "merge")
    assert "- queued" in solo.read("README.md")
    assert solo.git("status", "--porcelain").out == ""


def test_git_hooks_and_commands_rebuild_it_too(alice, bob):
    alice.refcoord("claim", "src/auth.py")
    bob.refcoord("sync")
    overwritten(bob)
    assert "Alice" in bob.commit({"src/auth.py": "2\n"}, code=1).err
    bob.git("commit", "--no-verify", "-m", "Anyway")
    deleted(bob)
    assert "Alice" in bob.git("push", code=1).err
    one_table_spoilt(bob)
    bob.refcoord("who", "--cached", "src/auth.py", code=3)
    emptied(bob)
    bob.refcoord("doctor")


def test_unpublished_claims_are_saved_from_the_tables_that_are_sound(solo):
    solo.refcoord("claim", "src", "--session", "other")
    agent = solo.agent()
    spoil_page_of(solo, "sessions")
    assert "other" in agent.write("src/app.py").denied


def test_what_was_published_is_not_taken_back(alice, bob):
    agent = bob.agent()
    bob.refcoord("sync")
    alice.refcoord("send", "all", "info", "lunch")
    alice.refcoord("claim", "docs")
    alice.refcoord("release", "docs")
    deleted(alice)
    alice.refcoord("sync")
    assert "released" in bob.refcoord("log").out
    assert "lunch" in agent.prompt().context
    bob.refcoord("sync")
    deleted(bob)
    assert "lunch" not in agent.prompt().context


def test_a_command_that_had_begun_is_not_run_twice(solo):
    spoil_page_of(solo, "fragments")
    said = solo.refcoord("inbox", "add", "README.md", stdin=FRAGMENT, code=1).err
    assert "has been rebuilt" in said
    solo.refcoord("inbox", "add", "README.md", stdin=FRAGMENT)
    assert len(solo.refcoord("inbox", "list", "--json").json["fragments"]) == 1


def test_a_damaged_index_that_raises_no_error_is_found_by_a_sync(solo):
    solo.refcoord("claim", "src/app.py", "--session", "other")
    [(page,)] = solo.sql("SELECT rootpage FROM sqlite_schema WHERE name = 'claims_by_key'")
    solo.sql("DELETE FROM meta WHERE key = 'tidied_at'")
    view, start = settled_view(solo), (page - 1) * PAGE
    content = bytearray(view.read_bytes())
    content[start : start + PAGE] = content[start : start + PAGE].replace(b"app.py", b"zzz.py")
    view.write_bytes(content)
    solo.refcoord("who", "--cached", "src/app.py")
    solo.refcoord("sync")
    solo.refcoord("who", "--cached", "src/app.py", code=3)


def test_background_sync_goes_on_with_the_new_view(world, alice, bob):
    bob.configure("[sync]\npoll_seconds = 1\n")
    agent = bob.agent()
    eventually(lambda: bob.sql("SELECT 1 FROM meta WHERE key = 'presence_at'"))
    deleted(bob)
    alice.refcoord("claim", "src/auth.py")
    eventually(lambda: agent.bash("touch src/auth.py").denied)


def without_objects(store):
    for file in store.glob("objects/??/*"):
        file.unlink()


def with_empty_objects(store):
    for file in list(store.glob("objects/??/*")):
        file.unlink()
        file.touch()


def with_empty_refs(store):
    (store / "refs/fetched/claims").write_bytes(b"")


def without_head(store):
    (store / "HEAD").unlink()


def with_broken_config(store):
    (store / "config").write_bytes(b"\0[[")


@pytest.mark.parametrize(
    "damage",
    [
        *(shutil.rmtree, without_objects, with_empty_objects),
        *(with_empty_refs, without_head, with_broken_config),
    ],
)
def test_a_damaged_store_is_fetched_again(alice, bob, damage):
    alice.refcoord("claim", "src/auth.py")
    bob.refcoord("claim", "docs")
    damage(state(bob) / "store")
    bob.refcoord("claim", "src/app.py")
    alice.refcoord("claim", "README.md")
    assert len(bob.refcoord("list", "--json").json["claims"]) == 4


def test_without_view_and_store_the_next_fetch_brings_all_back(alice, bob):
    alice.refcoord("claim", "src/auth.py")
    bob.refcoord("claim", "docs")
    deleted(bob)
    shutil.rmtree(state(bob) / "store")
    assert "Alice" in bob.agent().write("src/auth.py").denied
    bob.refcoord("release", "docs")
    alice.refcoord("claim", "docs")
