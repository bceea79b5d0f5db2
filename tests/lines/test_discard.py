"""`refcoord discard`."""

import os

from refcoord.core import limits
from tests.support.sharing import TEXT, dirty, owners, sharing, stored, suggested


def test_a_session_drops_its_lines_from_tree_and_index_and_gets_them_back(solo):
    first, second = sharing(solo)
    solo.git("add", "notes")
    first.edit("notes", "ONE", "ONE again")
    said = first.refcoord("discard", first.name).out
    assert solo.read("notes") == stored(solo, revision="") == TEXT.replace("two", "TWO")
    assert owners(solo) == {"notes": {second.name}}
    assert "vanished" not in first.prompt().context + second.prompt().context
    first.bash(suggested(said))
    assert solo.read("notes") == "ONE again\nTWO\nthree\nfour\n"
    assert owners(solo) == {"notes": {first.name, second.name}}


def test_every_kind_of_change_is_undone_and_comes_back_with_its_owner(solo):
    solo.commit({"image": b"\0old", "run.sh": "run\n"})
    leaver, agent = solo.agent(), solo.agent()
    name = leaver.name
    leaver.write("new/file.py")
    leaver.bash("printf '\\0new' > image; rm README.md; chmod +x run.sh")
    leaver.refcoord("adopt", ".", code=None)
    solo.git("add", "-A")
    before = owners(solo)
    leaver.end()
    said = agent.refcoord("discard", name).out
    assert dirty(solo) == ""
    agent.bash(suggested(said))
    assert owners(solo) == before
    assert (solo.read("image"), os.access(solo.path / "run.sh", os.X_OK)) == ("\0new", True)


def test_large_files_are_undone_and_come_back(solo):
    old = "x" * (limits.JOURNAL_FILE_BYTES + 1)
    solo.commit({"data": old})
    agent = solo.agent()
    agent.bash("echo more >> data; cp data copy")
    said = agent.refcoord("discard", agent.name).out
    assert dirty(solo) == ""
    agent.bash(suggested(said))
    assert [len(solo.read(name)) for name in ("data", "copy")] == [len(old) + 5] * 2


def test_a_live_session_takes_force_from_an_agent_and_is_told(solo):
    first, second = sharing(solo)
    refusal = second.refcoord("discard", first.name, code=3).err
    assert "ONE" in solo.read("notes")
    second.bash(suggested(refusal))
    assert solo.read("notes") == TEXT.replace("two", "TWO")
    told = first.prompt().context
    assert "has discarded your" in told
    first.bash(suggested(told))
    assert owners(solo) == {"notes": {first.name, second.name}}


def test_a_person_discards_any_and_shared_or_uncertain_lines_stay(solo):
    first, second = sharing(solo)
    first.edit("notes", "four", "FOUR")
    second.edit("notes", "FOUR", "FOUR and more")
    solo.write("make.sh", "echo made > made.txt\n")
    first.bash("sh make.sh")
    done = solo.refcoord("discard", first.name, "--json").json
    assert solo.read("notes") == "one\nTWO\nthree\nFOUR and more\n"
    assert [kept["path"] for kept in done["kept"]] == ["made.txt", "notes"]
    assert solo.read("made.txt") == "made\n"


def test_paths_narrow_it_and_the_others_equal_line_stays_theirs(solo):
    first, second = sharing(solo)
    first.edit("notes", "four\n", "four\nsame\n")
    second.edit("notes", "same\n", "same\nsame\n")
    first.write("other.py")
    first.refcoord("discard", first.name, "notes")
    assert owners(solo) == {"notes": {second.name}, "other.py": {first.name}}


def test_the_others_staged_and_unstaged_lines_stay_as_they_are(solo):
    first, second = sharing(solo)
    first.write("new.py", "first\n")
    second.edit("new.py", "first\n", "first\nsecond\n")
    solo.git("add", "-A")
    second.edit("notes", "four", "FOUR")
    first.edit("notes", "three", "THREE")
    first.refcoord("discard", first.name)
    assert stored(solo, revision="") == "one\nTWO\nthree\nfour\n"
    assert solo.read("notes") == "one\nTWO\nthree\nFOUR\n"
    assert solo.read("new.py") == stored(solo, "new.py", "") == "second\n"
