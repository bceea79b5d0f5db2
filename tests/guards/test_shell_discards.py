"""A command that surely drops what a file holds is stopped once for anyone else's lines."""

import pytest

APP = "src/app.py"
DROPS = [
    f"echo x > {APP}",
    f"cp README.md {APP}",
    f"echo x | tee {APP}",
    f"truncate -s 0 {APP}",
    f"rm {APP}",
    "rm -r src",
]


@pytest.mark.parametrize("command", DROPS)
def test_another_sessions_lines_stop_it_once(solo, command):
    writer, agent = solo.agent(), solo.agent()
    writer.write(APP)
    refusal = agent.bash(command).denied
    assert writer.name in refusal
    assert not agent.bash(command).denied


def test_the_persons_lines_stop_it_and_the_suggested_command_works(solo):
    solo.write(APP, "theirs\n")
    agent = solo.agent()
    refusal = agent.bash(DROPS[0]).denied
    assert APP in agent.bash(refusal[refusal.index("refcoord status") :].splitlines()[0]).result.out


def test_a_running_siblings_lines_stop_it_and_a_finished_ones_do_not(solo):
    agent = solo.agent()
    agent.write(APP, agent_id="first")
    assert "first" in agent.bash(DROPS[0], agent_id="second").denied
    agent.send("SubagentStop-none", agent_id="first")
    assert agent.bash(DROPS[0], agent_id="third").silent


def test_it_is_only_noted_where_overlaps_are(solo):
    solo.configure('[sync]\nbackground = false\n[guard]\noverlap = "note"\n')
    solo.agent().write(APP)
    answer = solo.agent().bash(DROPS[0])
    assert not answer.denied
    assert "discards" in answer.context


@pytest.mark.parametrize("command", [f"echo x >> {APP}", f"sed -i s/app/ape/ {APP}"])
def test_an_append_or_an_edit_in_place_passes(solo, command):
    solo.agent().write(APP, "app = 1\n\n\ntheirs\n")
    assert solo.agent().bash(command).silent


def test_a_session_removes_its_own_test_output_freely(solo):
    solo.commit({"check.sh": "echo passed > report.txt\n"})
    agent = solo.agent()
    agent.bash("sh check.sh")
    assert agent.bash("rm report.txt").silent


def test_a_command_on_a_folder_claims_no_untracked_file_that_nothing_named(world):
    tree = world.found(config='\n[paths]\nexclusive = ["art/*"]\n')
    tree.commit({"art/logo.psd": "logo"})
    tree.write("art/secret.psd", "draft")
    agent = tree.agent()
    agent.bash("chmod -R u+w art")
    claims = tree.refcoord("list").out
    assert "art/logo.psd" in claims
    assert "secret" not in claims
    assert "art/secret.psd" in agent.bash("touch art/secret.psd").context
