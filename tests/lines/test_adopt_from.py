"""`refcoord adopt --from`."""

from tests.support.sharing import dirty, owners, sharing, stored, suggested


def test_one_command_takes_an_ended_sessions_lines_claims_and_edits(solo):
    first, second = sharing(solo)
    first.refcoord("claim", "src")
    first.write("src/new.py", agent_id="helper")
    heir = solo.agent()
    name = first.name
    first.end()
    taken = heir.refcoord("adopt", "--from", name, "--json").json
    assert taken["files"] == ["notes", "src/new.py"]
    assert solo.sql("SELECT session FROM claims") == [(heir.name,)]
    assert solo.sql("SELECT path FROM edits WHERE session = ?", name) == []
    heir.refcoord("commit", "-m", "Finish")
    assert (stored(solo), dirty(solo)) == ("ONE\ntwo\nthree\nfour\n", " M notes\n")
    assert owners(solo) == {"notes": {second.name}}


def test_a_paused_session_takes_force_and_is_told_when_it_returns(solo):
    first, second = sharing(solo)
    first.write("other.py")
    name = first.name
    solo.sql("UPDATE sessions SET seen = seen - 4200, live_until = 1 WHERE session = ?", name)
    refusal = second.refcoord("adopt", "--from", name, "notes", code=3).err
    second.bash(suggested(refusal))
    assert owners(solo) == {"notes": {second.name}, "other.py": {name}}
    assert "has adopted your uncommitted changes to notes" in first.prompt().context


def test_an_unknown_name_lists_the_sessions_that_have_lines(solo):
    first, second = sharing(solo)
    assert first.name in second.refcoord("adopt", "--from", "nobody", code=1).err
    assert "--from" in second.refcoord("adopt", code=2).err


def test_uncertain_changes_stay_uncertain_until_the_heir_says_so(solo):
    solo.commit({"make.sh": "echo made > made.txt\n"})
    leaver, heir = solo.agent(), solo.agent()
    leaver.bash("sh make.sh")
    name = leaver.name
    leaver.end()
    note = heir.refcoord("adopt", "--from", name).err
    assert "stay uncertain" in note
    heir.bash(suggested(note))
    heir.refcoord("commit", "-m", "Finish")
    assert dirty(solo) == ""
