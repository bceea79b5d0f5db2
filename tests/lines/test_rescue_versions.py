"""Listing, showing, restoring and dismissing what the hooks have seen."""

import os
import stat
from pathlib import Path

import pytest

from refcoord.core import limits
from tests.support.journal import entries, is_kept
from tests.support.sharing import TEXT, dirty, owners, sharing, suggested
from tests.support.systems import needs_permissions

DRAFT = "".join(f"thought {number}\n" for number in range(30))


def permissions(checkout, name):
    return stat.S_IMODE((checkout.path / name).stat().st_mode)


def test_the_persons_lines_come_back_after_a_script_replaced_them(solo):
    solo.commit({"notes": TEXT})
    solo.write("notes", TEXT + DRAFT)
    solo.write("../generate", "printf 'ONE\\ntwo\\nthree\\nfour\\n' > notes")
    agent = solo.agent()
    agent.bash("sh ../generate")
    [loss] = entries(solo)
    assert (loss["lines"], loss["session"], loss["removed_by"]) == (30, "", [agent.name])
    assert "sh ../generate" in solo.refcoord("rescue", "--list").out
    assert solo.refcoord("rescue", "--show", loss["id"]).out == TEXT + DRAFT
    assert agent.refcoord("rescue", "--json").json["files"] == []
    agent.bash(f"refcoord rescue {loss['id']}")
    assert solo.read("notes") == TEXT.replace("one", "ONE") + DRAFT
    assert "thought" not in agent.refcoord("diff").out
    assert entries(solo) == []


@pytest.mark.parametrize("name", ["notes", "new"])
def test_what_a_hook_only_saw_is_offered_once_it_is_gone(solo, name):
    solo.commit({"notes": TEXT})
    solo.write(name, DRAFT)
    solo.agent().bash("make --version || true")
    assert entries(solo) == []
    solo.run("sh", "-c", "git reset --hard && git clean -fd")
    assert [(e["path"], e["kind"]) for e in entries(solo)] == [(name, "vanished")]
    solo.refcoord("rescue")
    assert (solo.read(name), owners(solo), entries(solo)) == (DRAFT, {name: {None}}, [])


@pytest.mark.parametrize(
    "script",
    [
        "git add new && git commit -m New",
        "git switch -c side && git add new && git commit -m New && git switch main",
        "git stash -u",
        "mv new renamed",
    ],
)
def test_what_was_committed_or_moved_is_not_offered(solo, script):
    solo.write("new", DRAFT)
    solo.agent().bash("make --version || true")
    solo.run("sh", "-c", script)
    assert entries(solo) == []


def test_an_earlier_version_comes_back_by_id_but_never_over_newer_work(solo):
    agent = solo.agent()
    agent.write("src/app.py", "first\n")
    agent.write("src/app.py", "second\n")
    assert entries(agent) == []
    [earlier] = entries(agent, "--all")
    assert entries(agent, "src") == [earlier]
    [job] = agent.refcoord("rescue", earlier["id"], "--json", code=3).json["files"]
    assert (solo.read("src/app.py"), Path(job["copy"]).read_text()) == ("second\n", "first\n")
    agent.write("src/app.py", "app = 1\n")
    agent.refcoord("rescue", earlier["id"])
    assert (solo.read("src/app.py"), owners(solo)) == ("first\n", {"src/app.py": {agent.name}})


def test_what_a_session_removed_itself_comes_back_only_by_name(solo):
    agent = solo.agent()
    agent.write("scratch", "try\n")
    agent.bash("rm scratch")
    agent.refcoord("rescue")
    solo.refcoord("rescue")
    assert dirty(solo) == ""
    agent.refcoord("rescue", "scratch")
    assert solo.read("scratch") == "try\n"


@needs_permissions
def test_permissions_links_and_large_files_come_back_as_they_were(solo):
    large = os.urandom(limits.JOURNAL_FILE_BYTES + 1)
    solo.write("../large", large)
    agent = solo.agent()
    agent.bash("echo key > key; chmod 600 key; chmod +x README.md; ln -s key link; cp ../large big")
    before = owners(solo), permissions(solo, "README.md")
    solo.run("sh", "-c", "git reset --hard && git clean -fd")
    agent.bash(suggested(agent.prompt().context))
    assert (owners(solo), permissions(solo, "README.md")) == before
    assert (permissions(solo, "key"), os.readlink(solo.path / "link")) == (0o600, "key")
    assert (solo.path / "big").read_bytes() == large
    stored = [f for f in solo.path.glob(".git/refcoord/journal/**/*") if f.is_file()]
    assert {stat.S_IMODE(file.stat().st_mode) for file in stored} == {0o600}


def test_a_notebook_comes_back_with_the_outputs_that_git_strips(solo):
    solo.git("config", "filter.strip.clean", "grep -v output")
    solo.write(".git/info/attributes", "book filter=strip")
    solo.commit({"book": "cell\n"})
    agent = solo.agent()
    agent.write("book", "cell\nnew cell\noutput 7\n")
    solo.git("restore", "book")
    agent.refcoord("rescue")
    assert solo.read("book") == "cell\nnew cell\noutput 7\n"
    assert owners(solo) == {"book": {agent.name}}


def test_committing_a_large_file_raises_no_alarm(solo):
    solo.write("../large", os.urandom(limits.JOURNAL_FILE_BYTES + 1))
    agent = solo.agent()
    agent.bash("cp ../large big")
    assert "vanished" not in agent.bash("git add big && git commit -m Big").context
    assert "vanished" not in agent.prompt().context
    assert entries(solo, "--all") == []


def test_a_deliberate_discard_is_said_once_and_dismissed_with_its_bytes(solo):
    agent = solo.agent()
    agent.write("src/app.py", "app = 1\nharmless\n")
    agent.write("src/app.py", "app = 1\nhunter2\n")
    agent.write("src/app.py", "app = 1\nhunter2\nmore\n")
    solo.git("restore", "src/app.py")
    assert "rescue --dismiss PATH" in agent.prompt().context
    assert "vanished" not in agent.prompt().context
    assert is_kept(solo, "hunter2")
    agent.refcoord("rescue", "--dismiss", entries(agent)[0]["id"])
    assert (entries(solo), is_kept(solo, "hunter2")) == ([], False)
    assert "vanished" not in solo.refcoord("status").text
    assert is_kept(solo, "harmless")
    agent.refcoord("rescue", "--dismiss", "src/app.py")
    assert not is_kept(solo, "harmless")


def test_dismissing_spares_what_another_loss_or_todays_file_needs(solo):
    first, second = sharing(solo)
    solo.git("restore", "notes")
    [theirs] = entries(second)
    first.refcoord("rescue", "--dismiss", theirs["id"], code=3)
    assert "stays" in first.refcoord("rescue", "--dismiss", "notes").err
    second.refcoord("rescue")
    assert solo.read("notes") == TEXT.replace("two", "TWO")
    solo.refcoord("rescue", "--dismiss", "notes")
    solo.git("restore", "notes")
    second.refcoord("rescue")
    assert solo.read("notes") == TEXT.replace("two", "TWO")


def test_bad_input_names_its_cause(solo):
    for words in (["0123abcd"], ["--show", "0123abcd"]):
        solo.run("sh", "-c", suggested(solo.refcoord("rescue", *words, code=1).err))
    assert "an id or a path" in solo.refcoord("rescue", "--dismiss", code=2).err
    assert "--list" in solo.refcoord("rescue", "--all", code=2).err


def test_uninstall_leaves_the_journal_only_for_a_line_that_the_tree_lacks(solo):
    agent = solo.agent()
    agent.write("new", "one\n")
    agent.write("new", "one\ntwo\n")
    assert solo.refcoord("uninstall", "--json").json["kept"] == []
    solo.refcoord("init")
    agent = solo.agent()
    agent.write("other", "first\n")
    agent.write("other", "second\n")
    assert solo.refcoord("uninstall", "--json").json["kept"]
    assert is_kept(solo, "first")
