"""What a new user gets wrong, and whether the answer leads them out of it."""

import pytest

from refcoord.claims.arguments import likely_typos, resolve_targets
from refcoord.core.config import parse_settings
from refcoord.core.errors import RefcoordError
from refcoord.core.messages import target_name
from refcoord.git.worktree import find_worktree

SHARED = [".refcoord/config.toml", ".claude/settings.json"]


@pytest.fixture
def early_clone(world):
    """Bob's clone, made before Alice set refcoord up and pushed that."""
    alice = world.repository("Alice")
    alice.git("clone", "--bare", ".", world.remote)
    alice.git("remote", "add", "origin", world.url)
    bob = world.clone("Bob", init=False)
    bob.configure("[sync]\nbackground = false\n")
    world.join(alice).git("add", "-A")
    alice.git("commit", "-m", "Adopt refcoord")
    alice.git("push", "origin", "main")
    return bob


def test_init_before_the_pull_leaves_nothing_in_its_way(early_clone):
    said = early_clone.refcoord("init", code=1).err
    early_clone.run("sh", "-c", said.partition("Get that first: ")[2])
    assert early_clone.git("status", "--porcelain").out == ""
    assert early_clone.refcoord("doctor", "--json").json["healthy"]


def test_init_on_an_older_branch_merges_with_a_set_up_that_it_had_not_fetched(early_clone):
    early_clone.git("switch", "-c", "older")
    said = early_clone.refcoord("init").out
    early_clone.run("sh", "-c", said.partition("Share the set-up: ")[2])
    early_clone.git("pull", "--no-rebase", "--no-edit", "origin", "main")
    assert early_clone.git("diff", "origin/main").out == ""


def test_a_set_up_that_was_never_committed_is_pointed_out(world):
    repository = world.join(world.repository())
    assert repository.refcoord("init", "--json").json["to_commit"] == SHARED
    said = repository.at("src").refcoord("doctor").out
    repository.at("src").run("sh", "-c", said.partition("not committed. Run: ")[2].splitlines()[0])
    assert repository.git("status", "--porcelain").out == ""
    assert "not committed" not in repository.refcoord("doctor").out


@pytest.fixture
def tree(world, monkeypatch):
    path = world.repository().path
    monkeypatch.chdir(path)
    return find_worktree(str(path))


def test_a_usual_file_is_no_folder_before_it_exists(tree):
    names = ["Makefile", "web/Dockerfile", "*/Makefile", "Gemfile/", "src/profile"]
    targets = resolve_targets(tree, names, [])
    assert [target.kind for target in targets] == ["file", "file", "glob", "folder", "folder"]
    assert target_name(targets[0]) == "Makefile"


@pytest.mark.parametrize(
    ("folder", "typed", "hint"),
    [
        (".", "src/atuh.py", "Did you mean src/auth.py?"),
        (".", "doc", "Did you mean docs?"),
        ("src", "src/app.py", "Did you mean :/src/app.py?"),
        (".", "fix the intro", "A reason goes after -m."),
    ],
)
def test_a_slip_in_a_path_is_pointed_out(tree, monkeypatch, folder, typed, hint):
    monkeypatch.chdir(folder)
    [note] = likely_typos(tree, resolve_targets(tree, [typed], []))
    assert note.endswith(hint)


def test_claim_passes_the_hint_on(solo):
    assert "Did you mean src/auth.py?" in solo.refcoord("claim", "src/atuh.py").err


def test_a_new_file_is_no_slip(tree):
    names = ["src/auth.py", "src/search.py", "lib/new.py", "src/auth2.py", "src/*.p"]
    assert likely_typos(tree, resolve_targets(tree, names, [])) == []


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ('[gaurd]\noverlap = "note"', "Did you mean `guard`?"),
        ('overlap = "note"', "Did you mean `overlap` under [guard]?"),
        ('[paths]\nexclusiv = ["a"]', "Did you mean `exclusive` under [paths]?"),
        ('[guard]\noverlap = "refused"', "Choose from: stop-once, refuse, note"),
        ('[paths]\nfree = "*.lock"', 'Write it as a list, like ["one", "another"].'),
        ("[telemetry]", "upgrade refcoord if the setting is a newer one."),
    ],
)
def test_a_mistaken_setting_comes_with_its_remedy(text, remedy):
    with pytest.raises(RefcoordError) as raised:
        parse_settings(text.encode(), "config.toml")
    assert str(raised.value).endswith(remedy)
