"""Bringing back work that vanished."""

import os
from pathlib import Path

from tests.support.sharing import TEXT, owners, sharing, suggested


def test_each_session_is_told_of_a_wipe_and_gets_its_work_back(solo):
    first, second = sharing(solo)
    first.bash("mkdir bin; echo run > bin/tool; chmod +x bin/tool")
    solo.run("sh", "-c", "git reset --hard && git clean -fd")
    news = first.prompt().context
    assert "bin/tool, notes" in news
    first.bash(suggested(news))
    assert solo.read("notes") == TEXT.replace("one", "ONE")
    assert os.access(solo.path / "bin/tool", os.X_OK)
    second.bash(suggested(second.prompt().context))
    assert solo.read("notes") == "ONE\nTWO\nthree\nfour\n"
    assert owners(solo) == {"bin/tool": {first.name}, "notes": {first.name, second.name}}


def test_newer_work_on_other_lines_is_kept(solo):
    first, _ = sharing(solo)
    solo.write("notes", TEXT + "newer\n")
    first.refcoord("rescue")
    assert solo.read("notes") == "ONE\ntwo\nthree\nfour\nnewer\n"


def test_newer_work_on_the_same_line_is_never_overwritten(solo):
    first, _ = sharing(solo)
    solo.git("restore", "notes")
    first.prompt()
    solo.write("notes", TEXT.replace("one", "newer"))
    [job] = first.refcoord("rescue", "--json", code=3).json["files"]
    assert solo.read("notes") == TEXT.replace("one", "newer")
    assert "ONE" in Path(job["copy"]).read_text()


def test_a_newer_binary_file_is_never_overwritten(solo):
    agent = solo.agent()
    agent.bash("printf '\\0old' > image")
    solo.git("clean", "-f")
    agent.prompt()
    solo.write("image", "\0new")
    [job] = agent.refcoord("rescue", "--json", code=3).json["files"]
    assert (solo.read("image"), Path(job["copy"]).read_text()) == ("\0new", "\0old")


def test_a_person_rescues_everyones_work(solo):
    sharing(solo)
    solo.run("rm", "notes")
    solo.refcoord("rescue")
    assert solo.read("notes") == "ONE\nTWO\nthree\nfour\n"
