"""Whose lines are whose, through everything that can happen to a file."""

import json

import pytest

from tests.support.sharing import TEXT, dirty, owners, sharing, stored, suggested
from tests.support.systems import needs_permissions


def journal(checkout):
    return [file for file in checkout.path.glob(".git/refcoord/journal/**/*") if file.is_file()]


@needs_permissions
def test_every_kind_of_change_has_its_owner(solo):
    first, second = solo.agent(), solo.agent()
    second.write("src/app.py")
    first.bash("printf '\\0\\1' > image; ln -s README.md link; rm src/auth.py; touch empty")
    first.bash("mv docs/guide.md docs/manual.md; chmod +x README.md")
    first.refcoord("commit", "-m", "Kinds")
    assert dirty(solo) == " M src/app.py\n"
    assert stored(solo, "image") == "\0\1"
    assert solo.git("ls-tree", "--format=%(objectmode)", "HEAD", "README.md", "link").out == (
        "100755\n120000\n"
    )


def test_lines_keep_their_owner_through_a_rename(solo):
    solo.commit({"notes": TEXT})
    first, second = solo.agent(), solo.agent()
    first.edit("notes", "one\n", "one\nmore\n")
    assert not second.bash("mv notes moved").denied
    assert owners(solo)["moved"] == {first.name, second.name}
    second.refcoord("commit", "-m", "Move")
    assert stored(solo, "moved") == TEXT
    first.refcoord("commit", "-m", "One")
    assert dirty(solo) == ""


@pytest.mark.parametrize(
    "content",
    [b"\xef\xbb\xbfone\ntwo\n", b"one\r\ntwo\r\n", b"one\ntwo", b"one\n\xe9\xff\ntwo\n"],
    ids=["BOM", "CRLF", "no final newline", "Latin-1"],
)
def test_a_commit_keeps_the_bytes_of_a_file(solo, content):
    solo.commit({"notes": content})
    first, second = solo.agent(), solo.agent()
    first.bash("sed -i s/one/ONE/ notes")
    assert not second.bash("sed -i s/two/TWO/ notes").denied
    second.refcoord("commit", "-m", "Two")
    assert stored(solo).encode(errors="surrogateescape") == content.replace(b"two", b"TWO")
    patch = first.bash("refcoord diff > ../patch && git apply --cached ../patch")
    assert (patch.denied, dirty(solo)) == ("", "M  notes\n")


@pytest.mark.parametrize(
    ("setting", "attributes", "working"),
    [
        (("core.autocrlf", "true"), "", "one\r\ntwo\r\n"),
        (("core.autocrlf", "false"), "notes text eol=crlf", "one\r\ntwo\r\n"),
        (("filter.tidy.clean", "grep -v secret"), "notes filter=tidy", "one\nsecret\ntwo\n"),
    ],
    ids=["autocrlf", "eol", "clean filter"],
)
def test_lines_are_committed_in_gits_form(solo, setting, attributes, working):
    solo.git("config", *setting)
    solo.write(".git/info/attributes", attributes)
    first, second = sharing(solo, working)
    assert owners(solo) == {"notes": {first.name, second.name}}
    second.refcoord("commit", "-m", "Two")
    assert stored(solo) == "one\nTWO\n"
    first.refcoord("commit", "-m", "One")
    assert dirty(solo) == ""


def test_ownership_survives_a_pull_of_the_same_file(alice, bob):
    first, second = sharing(alice)
    alice.git("push")
    bob.git("pull")
    bob.commit({"notes": TEXT + "five\n"})
    bob.git("push")
    alice.git("pull", "--rebase", "--autostash")
    assert owners(alice) == {"notes": {first.name, second.name}}
    assert "vanished" not in first.prompt().context
    first.refcoord("commit", "-m", "One")
    assert stored(alice) == "ONE\ntwo\nthree\nfour\nfive\n"


def test_ownership_survives_a_formatter(solo):
    first, _ = sharing(solo, "f('one',1)\ng('two',2)\n")
    solo.write("notes", 'f("ONE", 1)\ng("TWO", 2)\n')
    first.refcoord("commit", "-m", "One")
    assert stored(solo) == "f(\"ONE\", 1)\ng('two',2)\n"


def test_an_ignored_file_is_never_kept_and_an_undone_change_leaves_only_versions(solo):
    agent = solo.agent()
    agent.write("debug.log", "secret\n")
    agent.bash("echo secret >> debug.log")
    assert journal(solo) == []
    agent.write("src/app.py")
    agent.write("src/app.py", "app = 1\n")
    assert owners(solo) == {}
    assert [file.name for file in journal(solo) if file.parent.name != "versions"] == ["history"]


@pytest.mark.parametrize("damage", [b"", b'"notes"\n7\n'])
def test_a_damaged_journal_leaves_changes_unowned_and_says_so(solo, damage):
    first, _ = sharing(solo)
    for file in journal(solo):
        file.write_bytes(damage)
    assert "damaged" in solo.refcoord("status", "notes").text
    assert owners(solo) == {"notes": {None}}
    first.refcoord("commit", "-m", "One", code=1)
    first.refcoord("adopt", "notes")
    assert owners(solo) == {"notes": {first.name}}


def test_a_session_older_than_the_install_is_seeded_from_its_whole_transcript(solo):
    use = {"file_path": str(solo.path / "src/app.py"), "content": "early\n"}
    edit = {"message": {"content": [{"type": "tool_use", "name": "Write", "input": use}]}}
    talk = json.dumps({"message": {"content": "x" * 1000}}) + "\n"
    solo.write("../talk.jsonl", json.dumps(edit) + "\n" + talk * 5000 + '{"tool_use": cut')
    solo.write("src/app.py", "early\n")
    solo.write("src/auth.py", "the person's\n")
    agent = solo.agent()
    agent.id, agent.pid = "older", "1"
    agent.send("UserPromptSubmit-none", transcript_path=str(solo.path / "../talk.jsonl"))
    assert owners(solo) == {"src/app.py": {agent.name}, "src/auth.py": {None}}


def test_status_and_diff_tell_the_owners_apart(solo):
    first, second = sharing(solo)
    solo.write("README.md", "the person's\n")
    status = first.refcoord("status").out
    assert f"{first.name} (this session):" in status
    assert all(word in status for word in (second.name, "shared", "Unowned"))
    diff = first.refcoord("diff", "--json").json
    assert diff["files"] == ["notes"]
    assert "-one\n+ONE\n two\n" in diff["patch"]


def test_adopting_from_a_live_session_needs_force_and_a_reason(solo):
    first, second = sharing(solo)
    second.refcoord("adopt", "notes", "--force", code=2)
    second.bash(suggested(second.refcoord("adopt", "notes", code=3).text))
    assert "the reason" in first.prompt().context
    second.end()
    assert first.refcoord("adopt", "notes", "--json").json["files"] == ["notes"]
    assert owners(solo) == {"notes": {first.name}}


def test_a_named_session_owns_what_changes_under_its_claims(solo):
    solo.refcoord("--session", "docs", "claim", "docs")
    solo.write("docs/guide.md", "better\n")
    solo.write("README.md", "the person's\n")
    assert owners(solo) == {"docs/guide.md": {"docs"}, "README.md": {None}}
    solo.refcoord("--session", "docs", "commit", "-m", "Guide")
    assert dirty(solo) == " M README.md\n"
