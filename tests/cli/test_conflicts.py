"""`refcoord conflicts`: what it lists, what it leaves out, and where it works."""

import os

import pytest

from tests.support.branches import NOTES, branch, changed, edit_line, share
from tests.support.systems import needs_permissions


@pytest.fixture
def clone(world):
    """One person's repository, with no remote, where `init` has never run."""
    checkout = world.repository()
    checkout.commit({"notes": NOTES})
    return checkout


def found(checkout, *options):
    result = checkout.refcoord("conflicts", "--json", *options, code=None)
    conflicts = result.json["conflicts"]
    assert result.code == (3 if conflicts else 0)
    return conflicts


def brief(checkout, *options):
    return [(c["path"], c["kind"], c["with"]["branch"]) for c in found(checkout, *options)]


def beside(checkout, files, name="theirs"):
    """Commit these files on another branch, and start `mine` from main."""
    checkout.git("switch", "-c", name, "main")
    checkout.commit(files)
    checkout.git("switch", "-C", "mine", "main")


def change_line(checkout, number):
    checkout.write("notes", changed(NOTES, number, "me"))


def test_uncommitted_lines_conflict_before_init_and_no_state_is_left(clone):
    beside(clone, {"notes": changed(NOTES, 5, "them")})
    before = set(clone.path.rglob("*"))
    change_line(clone, 20)
    assert clone.refcoord("conflicts").text == "No conflicts.\n"
    change_line(clone, 5)
    [conflict] = found(clone)
    assert (conflict["path"], conflict["kind"], conflict["lines"]) == ("notes", "lines", [[5, 5]])
    assert (conflict["with"]["branch"], conflict["quiet"]) == ("theirs", None)
    text = clone.refcoord("conflicts", code=3).out
    assert "notes, line 5" in text
    assert "To build on that branch" in text
    assert set(clone.path.rglob("*")) == before


def test_paths_narrow_the_list_from_any_folder(clone):
    beside(clone, {"notes": changed(NOTES, 5, "them"), "src/app.py": "app = 2\n"})
    change_line(clone, 5)
    clone.write("src/app.py", "app = 3\n")
    assert brief(clone.at("src"), ".") == [("src/app.py", "lines", "theirs")]
    assert brief(clone, "--all", "*.py", "notes") == [("notes", "lines", "theirs")]
    assert brief(clone, "docs") == []
    assert "outside the working tree" in clone.refcoord("conflicts", "..", code=2).err


@pytest.mark.parametrize("is_set_up", [True, False])
def test_it_fetches_unless_cached_and_moves_no_ref(world, alice, is_set_up):
    share(alice)
    bob = world.clone("Bob", init=is_set_up)
    branch(alice, "theirs", 5, push=True)
    change_line(bob, 5)
    refs = bob.git("for-each-ref").out
    assert brief(bob, "--cached") == []
    assert brief(bob) == [("notes", "lines", "theirs")]
    assert bob.git("for-each-ref").out == refs
    assert (bob.path / ".git/refcoord").exists() == is_set_up


def test_an_unreachable_remote_is_a_note(clone):
    clone.git("remote", "add", "origin", clone.path.parent / "gone.git")
    beside(clone, {"notes": changed(NOTES, 5, "them")})
    change_line(clone, 5)
    result = clone.refcoord("conflicts", code=3)
    assert "notes, line 5" in result.out
    assert "note: " in result.err


def test_another_machines_lines_are_listed_without_their_content(alice, bob):
    share(alice, bob)
    edit_line(bob.agent(), 5)
    bob.refcoord("sync")
    change_line(alice, 5)
    text = alice.refcoord("conflicts", "--diff", code=3).out
    assert "+line 5 by me" in text
    assert "on another machine" in text
    assert 'with main (not pushed, "Bob")' in alice.refcoord("conflicts", "--all", code=3).out

    alice.sql("UPDATE edits SET ranges = '' WHERE clone != ''")
    unknown = alice.refcoord("conflicts", "--cached")
    assert "The same file, notes" in unknown.err


@needs_permissions
def test_a_read_only_state_folder_still_knows_other_machines(alice, bob):
    share(alice, bob)
    edit_line(bob.agent(), 5)
    bob.refcoord("sync")
    alice.refcoord("conflicts")
    alice.commit({"notes": changed(NOTES, 5, "me")})
    state = alice.path / ".git/refcoord"
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    state.chmod(0o500)
    try:
        alice.run(*as_a_user, "test", "-w", state, code=1)
        result = alice.run(*as_a_user, "refcoord", "conflicts", "--json", code=3)
    finally:
        state.chmod(0o700)
    assert [conflict["with"]["source"] for conflict in result.json["conflicts"]] == ["unpushed"]


def test_an_empty_repository_has_nothing_to_compare(clone):
    clone.git("init", "empty")
    assert "Nothing to compare" in clone.at("empty").refcoord("conflicts").out
    assert found(clone.at("empty"), "--all") == []


def test_a_detached_head_meets_another_worktree(clone):
    clone.git("worktree", "add", "-b", "theirs", "../other")
    clone.at("../other").write("notes", changed(NOTES, 5, "them"))
    clone.git("switch", "--detach")
    change_line(clone, 20)
    assert found(clone) == []
    change_line(clone, 5)
    assert [conflict["with"]["source"] for conflict in found(clone)] == ["worktree"]
    assert len(found(clone, "--all")) == 1


def test_in_a_rebase_commits_count_and_markers_do_not(clone):
    branch(clone, "mine", 5)
    clone.git("switch", "main")
    clone.commit({"notes": changed(NOTES, 5, "main")})
    clone.git("rebase", "main", "mine", code=1)
    result = clone.refcoord("conflicts", "--diff", code=3)
    assert "+line 5 by mine" in result.out
    assert "<<<" not in result.out
    assert "under way" in result.err


@pytest.mark.parametrize("removal", [("rm", "notes"), ("mv", "notes", "moved")])
def test_deleting_or_renaming_conflicts_with_a_change(clone, removal):
    beside(clone, {"notes": changed(NOTES, 5, "them")})
    clone.git("rm", "README.md")
    assert brief(clone) == []
    clone.git(*removal)
    assert brief(clone) == [("notes", "file", "theirs")]
    assert found(clone, "--diff")[0]["theirs"] == ["@@ line 5", "-line 5", "+line 5 by them"]


def test_both_adding_a_path_conflicts_unless_the_content_is_the_same(clone):
    beside(clone, {"new": "theirs\n"})
    clone.write("new", "theirs\n")
    assert brief(clone) == []
    clone.write("new", "mine\n")
    assert brief(clone) == [("new", "file", "theirs")]


def test_a_binary_file_counts_whole(clone):
    clone.commit({"logo": "\0" + NOTES})
    beside(clone, {"logo": "\0" + changed(NOTES, 5, "them")})
    clone.write("logo", "\0" + changed(NOTES, 5, "them"))
    assert brief(clone) == []
    clone.write("logo", "\0" + changed(NOTES, 30, "me"))
    [conflict] = found(clone, "--diff")
    assert (conflict["kind"], conflict["lines"], conflict["ours"]) == ("lines", [], None)


def test_line_endings_that_git_converts_are_no_change(clone):
    beside(clone, {"notes": changed(NOTES, 5, "them")})
    clone.git("config", "core.autocrlf", "true")
    clone.write("notes", changed(NOTES, 20, "me").replace("\n", "\r\n"))
    assert found(clone) == []
    clone.write("notes", changed(NOTES, 5, "me").replace("\n", "\r\n"))
    assert found(clone, "--diff")[0]["ours"] == ["@@ line 5", "-line 5", "+line 5 by me"]


@pytest.mark.parametrize(
    ("name", "path", "ending", "why"),
    [
        ("theirs", "uv.lock", "line 40 by {}\n", "lock file"),
        ("dependabot/pip/x", "notes", "line 40 by {}\n", "a bot"),
        ("theirs", "notes", "line 40\nadded by {}\n", "only add"),
    ],
)
def test_a_quiet_conflict_is_listed_with_why_it_stops_nobody(clone, name, path, ending, why):
    clone.commit({"uv.lock": NOTES})
    start = NOTES.removesuffix("line 40\n")
    beside(clone, {path: start + ending.format("them")}, name)
    clone.commit({path: start + ending.format("me")})
    assert why in found(clone)[0]["quiet"]
    assert "It stops nobody" in clone.refcoord("conflicts", code=3).out
    clone.git("switch", name)
    assert why in found(clone, "--all")[0]["quiet"]


@pytest.mark.parametrize(
    "exemption",
    [
        {".gitattributes": "notes merge=union\n"},
        {".refcoord/config.toml": '[paths]\nfree = ["notes"]\n'},
    ],
)
def test_free_paths_and_files_with_a_merge_driver_are_left_out(clone, exemption):
    clone.commit(exemption)
    beside(clone, {"notes": changed(NOTES, 5, "them"), "README.md": "theirs\n"})
    clone.commit({"notes": changed(NOTES, 5, "me"), "README.md": "mine\n"})
    assert brief(clone) == [("README.md", "lines", "theirs")]


def test_a_squashed_branch_is_gone(clone):
    beside(clone, {"notes": changed(NOTES, 5, "them")})
    clone.git("switch", "main")
    clone.git("merge", "--squash", "theirs")
    clone.git("commit", "-m", "Squash")
    clone.git("switch", "-c", "later")
    clone.commit({"notes": changed(NOTES, 5, "me")})
    assert brief(clone) == []
    clone.git("switch", "mine")
    change_line(clone, 5)
    assert ("notes", "lines", "main") in brief(clone)
    assert ("notes", "lines", "theirs") not in brief(clone)


def test_a_release_branch_meets_only_the_work_that_comes_from_it(clone):
    beside(clone, {"notes": changed(NOTES, 5, "the release")}, "release/1")
    clone.commit({"notes": changed(NOTES, 5, "me")})
    assert brief(clone) == []
    clone.git("switch", "-c", "fix", "release/1")
    clone.commit({"notes": changed(NOTES, 5, "the fix")})
    assert brief(clone) == []
    clone.git("switch", "release/1")
    clone.commit({"notes": changed(NOTES, 5, "a backport")})
    clone.git("switch", "fix")
    assert brief(clone) == [("notes", "lines", "release/1")]


def test_diff_shows_only_the_hunks_that_meet_and_no_control_characters(clone):
    beside(clone, {"notes": changed(changed(NOTES, 5, "\x1b[2J\x07them\u202e"), 30, "far")})
    clone.write("notes", changed(changed(NOTES, 5, "me\rhidden"), 20, "far"))
    for options in (["--diff"], ["--diff", "--all"]):
        text = clone.refcoord("conflicts", *options, code=3).out
        assert "+line 5 by [2Jthem" in text
        assert "+line 5 by me hidden" in text
        assert "far" not in text.replace(str(clone.path), "")
        assert text.replace("\n", "").isprintable()


def test_all_gives_each_pair_once_and_names_what_can_merge(alice):
    share(alice)
    for name, number in (("one", 5), ("two", 5), ("apart", 20), ("late", 30)):
        branch(alice, name, number, push=True)
    alice.git("switch", "main")
    alice.commit({"notes": changed(NOTES, 30, "main")})
    alice.git("push")
    assert found(alice) == []
    team = alice.refcoord("conflicts", "--all", "--json", code=3).json
    pairs = [sorted([c["of"]["branch"], c["with"]["branch"]]) for c in team["conflicts"]]
    assert pairs == [["late", "main"], ["one", "two"]]
    assert len(team["branches"]) == 4
    text = alice.refcoord("conflicts", "--all", code=3).out
    assert "  late\n    notes, line 30: with main\n" in text
    assert text.endswith("Can merge into main now:\n  apart, one, two\n")


def test_past_the_most_branches_it_says_how_many_are_skipped(clone):
    beside(clone, {"notes": changed(NOTES, 5, "them")})
    assert clone.refcoord("conflicts", "--json").json["branches_skipped"] == 0
    tip = clone.head("theirs")
    updates = "".join(f"create refs/heads/copy-{number}\0{tip}\0" for number in range(310))
    clone.git("update-ref", "-z", "--stdin", stdin=updates)
    assert "left out" in clone.refcoord("conflicts").err
