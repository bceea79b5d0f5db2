"""Direct changes to an inbox file."""

from tests.inbox.support import TARGET, TRACKER, queue, row


def test_a_write_is_refused_with_the_fragment_ready_to_queue(alice):
    queue(alice, row(1))
    agent = alice.agent()

    refusal = agent.write(TARGET, TRACKER + "- it's $HOME\n").denied

    assert "1 fragment queued" in refusal
    assert not agent.bash(refusal.partition("\n")[2]).denied
    alice.refcoord("inbox", "merge")
    assert alice.read(TARGET).endswith("- one\n- it's $HOME\n")
    assert agent.bash(f"echo more >> {TARGET}").denied
    assert TARGET in agent.bash("rm -r docs").denied


def test_another_file_with_fragments_stops_a_write_once(alice, bob):
    queue(alice, "@@ section: Shop\nMore.\n", target="README.md")
    bob.refcoord("sync")
    agent = bob.agent()
    assert "1 fragment" in agent.write("README.md").denied
    assert not agent.write("README.md").denied


def test_commit_push_and_check_refuse_a_direct_change(alice):
    alice.git("switch", "-c", "tidy")
    assert "inbox file" in alice.commit({TARGET: "# New\n"}, code=1).err
    alice.refcoord("commit", "-m", "By hand", code=3)
    alice.git("commit", "--no-verify", "-m", "By hand")
    alice.git("push", "origin", "tidy", code=1)
    assert "inbox file" in alice.refcoord("check", "--base", "origin/main", code=3).out


def test_a_person_can_restructure_on_purpose_and_a_fold_passes_everywhere(alice):
    queue(alice, row(1))
    alice.refcoord("inbox", "merge")
    advice = alice.commit({TARGET: "# New\n"}, code=1).err.split("with: ")[1].splitlines()[0]
    alice.run("sh", "-c", advice, env=alice.agent().env, code=3)

    alice.run("sh", "-c", advice)

    assert alice.git("status", "--porcelain").out == ""
    assert alice.refcoord("check", "--base", "origin/main", "--json").json["findings"] == []
    alice.git("push")
