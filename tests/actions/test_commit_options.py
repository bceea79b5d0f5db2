"""`refcoord commit`: amending, messages from files, committing everything, and odd names."""

import pytest

from tests.support.sharing import TEXT, dirty, install_hook, owners, sharing, stored, suggested

BOTH = "ONE\nTWO\nthree\nfour\n"


def shown(tree, fields):
    return tree.git("log", "-1", f"--format={fields}").out.strip()


def test_amending_keeps_author_parents_and_message_and_others_lines(solo):
    first, second = sharing(solo)
    author = {"GIT_AUTHOR_NAME": "Ève", "GIT_AUTHOR_DATE": "2001-02-03T04:05:06+05:30"}
    solo.refcoord("commit", "-m", "One", "-m", "Why", env=first.env | author)
    before = shown(solo, "%an %ae %ai %P %B")
    first.edit("notes", "four", "FOUR")
    first.refcoord("commit", "--amend")
    assert shown(solo, "%an %ae %ai %P %B") == before
    assert stored(solo) == "ONE\ntwo\nthree\nFOUR\n"
    first.refcoord("commit", "--amend", "-m", "Reworded")
    assert shown(solo, "%s") == "Reworded"
    assert (owners(solo), dirty(solo)) == ({"notes": {second.name}}, " M notes\n")


def test_amending_anothers_commit_stops_once(solo):
    first, second = sharing(solo)
    first.refcoord("commit", "-m", "One")
    head = solo.head()
    assert first.name in second.refcoord("commit", "--amend", code=3).text
    assert solo.head() == head
    second.refcoord("commit", "--amend")
    assert (stored(solo), shown(solo, "%s")) == (BOTH, "One")


def test_a_commit_that_lands_meanwhile_is_not_the_one_amended(solo):
    first, _ = sharing(solo)
    overtake = "git update-ref HEAD $(git commit-tree -p HEAD -m Newer HEAD^{tree})"
    install_hook(solo, "pre-commit", overtake)
    assert "nothing was amended" in first.refcoord("commit", "--amend", "-m", "One", code=1).text
    assert shown(solo, "%s") == "Newer"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_message_is_read_as_editors_save_it(solo, encoding):
    agent = solo.agent()
    agent.write("new")
    solo.write("../message", "Café\r\n\r\nWhy\r\n".encode(encoding))
    agent.refcoord("commit", "-F", "../message")
    assert stored_message(solo).startswith("Café\n\nWhy\n\n".encode())


def stored_message(tree):
    tree.run("sh", "-c", "git cat-file commit HEAD > ../commit")
    return (tree.path.parent / "commit").read_bytes().partition(b"\n\n")[2]


def test_bad_arguments_are_named(solo):
    agent = solo.agent()
    agent.write("new")
    solo.write("../latin", b"Caf\xe9\n")
    for arguments, said in [
        ([], "-m or -F"),
        (["--amend", "-m", " "], "empty"),
        (["-F", "missing"], "cannot read"),
        (["-F", "../latin"], "UTF-8"),
        (["-m", "New", "--with", "--without"], "--with and --without"),
        (["-m", "New", "--amend", "--branch", "fix"], "--amend and --branch"),
    ]:
        assert said in agent.refcoord("commit", *arguments, code=2).text


def test_everything_is_committed_on_request_and_its_owners_are_told(solo):
    first, second = sharing(solo)
    solo.write("by hand/new", "new\n")
    (solo.path / "src/auth.py").unlink()
    first.refcoord("commit", "--all", "-m", "Hand", "by hand")
    assert "committed everything" not in second.prompt().context
    first.refcoord("commit", "--all", "-m", "All")
    assert (stored(solo), dirty(solo)) == (BOTH, "")
    told = second.prompt().context
    assert f"committed everything as {solo.head()[:10]}" in told
    assert "vanished" not in told
    first.refcoord("commit", "--all", "-m", "Again", code=1)


def test_committing_everything_respects_claims(solo):
    first, second = sharing(solo)
    second.refcoord("claim", "src/auth.py")
    second.write("src/auth.py")
    assert "src/auth.py" in first.refcoord("commit", "--all", "-m", "All", code=3).text
    assert stored(solo) == TEXT


@pytest.mark.parametrize("is_shared", [False, True])
def test_what_was_staged_before_a_fixer_ran_does_not_stay_staged(solo, is_shared):
    solo.commit({"notes": TEXT, "fix.sh": "perl -pi -e 's/a=1/a = 1/; s/^unused\\n//' notes\n"})
    agent = solo.agent()
    agent.edit("notes", "one\n", "one\nunused\na=1\n")
    agent.bash("git add notes")
    if is_shared:
        solo.agent().edit("notes", "four", "FOUR")
    agent.bash("sh fix.sh")
    agent.refcoord("commit", "-m", "One")
    assert stored(solo) == TEXT.replace("one\n", "one\na = 1\n")
    assert dirty(solo) == (" M notes\n" if is_shared else "")


FORMAT = "perl -pi -e 's/(\\w)=(\\w)/$1 = $2/' notes"


@pytest.mark.parametrize(
    ("hook", "failures"),
    [
        (f"{FORMAT}; git add notes", 0),
        (f"git show :notes | grep -q '\\w=\\w' || exit 0; {FORMAT}; exit 1", 1),
    ],
    ids=["stages the file", "fails"],
)
def test_a_hook_may_reformat_a_shared_file(solo, hook, failures):
    solo.commit({"notes": TEXT})
    first, second = solo.agent(), solo.agent()
    first.edit("notes", "one", "a=1")
    second.edit("notes", "four", "b=2")
    install_hook(solo, "pre-commit", hook)
    for code in [1] * failures + [0]:
        first.bash("refcoord commit -m One", code=code)
    assert stored(solo) == TEXT.replace("one", "a = 1")
    assert (owners(solo), dirty(solo)) == ({"notes": {second.name}}, " M notes\n")


def test_names_that_differ_in_case_are_two_files(solo):
    solo.commit({"Notes.md": "old\n"})
    if (solo.path / "notes.md").exists():
        pytest.skip("this file system ignores case")
    agent = solo.agent()
    agent.write("notes.md")
    agent.refcoord("commit", "-m", "None", "Notes.md", code=1)
    agent.write("Notes.md")
    assert agent.refcoord("commit", "-m", "One", "Notes.md", "--json").json["files"] == ["Notes.md"]
    agent.write("Notes.md", "again\n")
    agent.refcoord("commit", "-m", "Both", "Notes.md", "notes.md")
    assert dirty(solo) == ""


@pytest.mark.parametrize("name", ["a\u00a0b", "it's\u200b1"])
def test_a_suggested_command_names_a_file_with_an_unprintable_character(solo, name):
    first, second = solo.agent(), solo.agent()
    first.write(name, "one\n")
    second.edit(name, "one", "ONE")
    second.bash(suggested(second.refcoord("commit", "-m", "One", code=3).text))
    second.refcoord("commit", "-m", "One")
    assert dirty(solo) == ""
