"""The real Claude Code client, under the hooks that `refcoord init` installs."""

import shutil
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import pytest

from tests.real.harness.claude import claude_code, interactive_claude_code, manage_claude_code
from tests.support.branches import NOTES, changed, share
from tests.support.world import FILES, Checkout, eventually

CLAIMED = "src/auth.py"
REASON = "rewrite the login"
PLUGIN = files("refcoord.hooks") / "plugin"


@pytest.fixture
def bob(alice, bob):
    """Bob's clone, which knows that Alice has claimed a file."""
    alice.refcoord("claim", CLAIMED, "-m", REASON)
    bob.refcoord("sync")
    return bob


def assert_refused(turn, tree):
    assert turn.failed
    assert "Alice" in turn.result
    assert REASON in turn.result
    assert tree.read(CLAIMED) == FILES[CLAIMED]


def test_the_model_hears_of_a_claim_at_the_start(bob):
    with claude_code(bob) as claude:
        assert CLAIMED in claude.opening.context
        assert REASON in claude.opening.context


def test_a_claimed_file_is_refused_until_its_release(alice, bob):
    with claude_code(bob) as claude:
        assert_refused(claude.write(CLAIMED), bob)
        edit = {"file_path": str(bob.path / CLAIMED), "old_string": "1", "new_string": "2"}
        assert_refused(claude.call("Edit", **edit), bob)

        alice.refcoord("release", CLAIMED)
        bob.refcoord("sync")

        assert not claude.call("Edit", **edit).failed
    assert bob.read(CLAIMED) == "auth = 2\n"


def test_an_edit_reaches_the_other_clone_with_no_command(world, alice):
    bob = world.clone("Bob", background=True)
    with claude_code(bob) as claude:
        assert not claude.write("src/app.py", "app = 2\n").failed
        assert bob.read("src/app.py") == "app = 2\n"

        eventually(lambda: "src/app.py" in alice.refcoord("who", "--json").out, seconds=90)

        assert "Bob" in alice.refcoord("who", "src/app.py", "--json", code=3).out


@pytest.mark.parametrize("user_hooks", [False, True], ids=["init", "init --user"])
@pytest.mark.parametrize("folder", [".", "src"], ids=["root", "subdirectory"])
@pytest.mark.parametrize("linked", [False, True], ids=["main worktree", "linked worktree"])
def test_each_hook_fires_once_wherever_the_client_starts(world, bob, linked, folder, user_hooks):
    if user_hooks:
        bob.refcoord("init", "--user")
    tree = Checkout(bob.machine, world.root / "linked") if linked else bob
    if linked:
        bob.git("worktree", "add", tree.path)

    with claude_code(tree.at(folder), "--add-dir", tree.path) as claude:
        assert_refused(claude.write(tree.path / CLAIMED), tree)
        assert not claude.write("new.py").failed
        assert claude.finish() is None

        assert claude.hooks_run == [
            "SessionStart:startup",
            "UserPromptSubmit",
            "PreToolUse:Write",
            "PreToolUse:Write",
            "PostToolUse:Write",
            *["Stop"] * 2,  # the stop and its waiter
        ]


def test_init_for_the_user_guards_a_client_started_elsewhere(world, bob):
    elsewhere = Checkout(bob.machine, world.root / "elsewhere")
    elsewhere.path.mkdir()
    bob.refcoord("init", "--user")

    with claude_code(elsewhere, "--add-dir", bob.path) as claude:
        assert_refused(claude.write(bob.path / CLAIMED), bob)
        assert not claude.write("notes.md").failed


def test_a_commit_from_the_shell_belongs_to_its_session(alice):
    commit = "git commit -am 'Change the app'"
    before = alice.head()
    with claude_code(alice) as holder, claude_code(alice) as neighbour:
        assert not holder.bash("refcoord claim src/app.py -m 'tune the app'").failed
        assert not holder.write("src/app.py").failed

        # A person would pass too, so only this refusal proves that sessions are told apart.
        assert "tune the app" in neighbour.bash(commit).result
        assert alice.head() == before

        assert not holder.bash(commit).failed
    assert alice.head("HEAD~") == before


def run_the_suggestion(claude, refused):
    assert refused.failed
    line = next(line for line in refused.result.splitlines() if "refcoord commit" in line)
    turn = claude.bash(line[line.index("refcoord commit") :])
    assert not turn.failed, turn.result


@pytest.mark.parametrize("sweep", ["git add -A && git commit -m All", "git commit -nam All"])
def test_work_that_waits_for_approval_is_not_swept_up(solo, sweep):
    with claude_code(solo) as waiting, claude_code(solo) as hasty:
        waiting.write("src/app.py")
        waiting.write("src/new.py")
        hasty.write("docs/guide.md")

        refused = hasty.bash(sweep)
        assert "src/app.py" in refused.result
        run_the_suggestion(hasty, refused)
        assert solo.git("show", "--format=", "--name-only").out == "docs/guide.md\n"

        assert "src/new.py" in hasty.bash("git stash -u").result
        assert not waiting.bash("git add -A && git commit -m Approved").failed
    assert solo.git("show", "--format=", "--name-only").out == "src/app.py\nsrc/new.py\n"


@pytest.mark.parametrize("order", [(0, 1), (1, 0)], ids=["author first", "latecomer first"])
def test_two_clients_commit_their_own_lines_of_one_file(solo, order):
    name = "docs/guide.md"
    lines = ["".join(f"rule {n}\n" for n in range(42)), "# Section\ntext\n"]
    with claude_code(solo) as author, claude_code(solo) as latecomer:
        assert not author.write(name, FILES[name] + lines[0]).failed
        assert not latecomer.write(name, solo.read(name) + lines[1]).failed
        first, second = ((author, latecomer)[number] for number in order)

        run_the_suggestion(first, first.bash("git commit -am Mine"))
        assert solo.git("show", f"HEAD:{name}").out == FILES[name] + lines[order[0]]

        assert not second.bash("git commit -am 'The rest'").failed
    assert solo.git("show", f"HEAD:{name}").out == FILES[name] + "".join(lines)


def edit_line(claude, checkout, number):
    lines = {"old_string": f"line {number}\n", "new_string": f"line {number}, edited\n"}
    return claude.call("Edit", file_path=str(checkout.path / "notes"), **lines)


def test_two_clients_in_two_clones_are_stopped_once_and_only_on_the_same_line(world, alice):
    bob = world.clone("Bob")
    carol = world.clone("Carol", init=False)
    share(alice, bob, carol)
    carol.git("switch", "-c", "by-hand")
    carol.commit({"notes": changed(NOTES, 30, "Carol")})
    carol.git("push", "origin", "by-hand")

    with claude_code(alice) as hers, claude_code(bob) as his:
        hers.read("notes")
        his.read("notes")
        assert not edit_line(hers, alice, 5).failed
        alice.refcoord("sync")
        bob.refcoord("sync")

        elsewhere = edit_line(his, bob, 15)
        assert not elsewhere.failed
        assert "notes" not in elsewhere.context
        for number, words in ((5, ("Alice", "uncommitted")), (30, ("Carol", "by-hand"))):
            before = bob.read("notes")
            stopped = edit_line(his, bob, number)
            assert stopped.failed
            assert all(word in stopped.result for word in (f"line {number}:", *words))
            assert bob.read("notes") == before
            assert not edit_line(his, bob, number).failed

        bob.refcoord("sync")
        alice.refcoord("sync")
        assert "notes, line 5:" in hers.bash("true").context
        assert "notes" not in hers.bash("true").context


def test_a_stop_from_another_clone_is_heard_and_keeps_the_file_unwritten(world, alice):
    laptop = world.clone("Alice", folder="laptop")
    with claude_code(laptop) as claude:
        claude.read("src/app.py")
        laptop.refcoord("sync")
        stop = ("send", "all", "stop", "leave the app", "--path", "src/app.py", "--json")
        sent = alice.refcoord(*stop).json["id"]
        laptop.refcoord("sync")

        assert "leave the app" in claude.bash("true").context
        assert "under a stop" in claude.write("src/app.py").result
        assert "under a stop" in claude.bash("echo 2 > src/app.py").result
        assert laptop.read("src/app.py") == FILES["src/app.py"]
        assert not claude.write("docs/guide.md").failed

        alice.refcoord("lift", sent)
        laptop.refcoord("sync")
        assert not claude.write("src/app.py").failed


def test_a_directive_from_another_clone_wakes_an_idle_session(world, alice):
    laptop = world.clone("Alice", folder="laptop")
    with interactive_claude_code(laptop) as claude:
        claude.idle()
        eventually(lambda: laptop.sql("SELECT 1 FROM sessions WHERE idle"))
        laptop.refcoord("sync")
        alice.refcoord("send", "all", "redirect", "take the checkout page")
        laptop.refcoord("sync")

        assert "take the checkout page" in claude.woken().context


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):  # it has just ended, or is another account's
            found += [link.parent.name] * (link.readlink() == folder)
    return found


def test_a_headless_run_that_leaves_a_file_uncommitted_gives_its_real_answer(solo):
    solo.agent()
    with claude_code(solo) as claude:
        assert not claude.write("new.py").failed
        assert claude.finish() is None
        [result] = [event["result"] for event in claude.events if event["type"] == "result"]
        [stop] = [e for e in claude.events if e.get("hook_name") == "Stop" and e.get("stdout")]
    assert result == "Done."
    assert "uncommitted changes in new.py" in stop["stdout"]


def test_a_headless_run_waits_for_no_directive_and_leaves_no_process(solo):
    with claude_code(solo) as claude:
        assert processes_in(solo.path)
        assert claude.finish() is None
        eventually(lambda: not processes_in(solo.path))
    assert solo.sql("SELECT key FROM meta WHERE key LIKE 'waiter %'") == []


@pytest.mark.parametrize("with_settings", [True, False], ids=["beside init's", "alone"])
def test_the_plugins_hooks_guard_and_speak_once(bob, with_settings):
    if not with_settings:
        shutil.rmtree(bob.path / ".claude")
    with claude_code(bob, "--plugin-dir", PLUGIN) as claude:
        assert claude.opening.context.count(REASON) == 1
        assert_refused(claude.write(CLAIMED), bob)
        assert not claude.write("new.py").failed
        assert claude.finish() is None
        answers = [e for e in claude.events if e.get("subtype") == "hook_response" and e["stdout"]]
    assert [a["hook_name"] for a in answers] == ["SessionStart:startup", "PreToolUse:Write"]


def test_the_installed_plugin_offers_its_command_and_skill(bob):
    manage_claude_code(bob, "plugin", "validate", PLUGIN)
    manage_claude_code(bob, "plugin", "marketplace", "add", PLUGIN)
    manage_claude_code(bob, "plugin", "install", "refcoord@refcoord")
    with claude_code(bob, prompt="/refcoord:peers") as claude:
        dashboard = claude.opening.context.partition("Show the dashboard above")[0]
        assert CLAIMED in dashboard.partition("/refcoord:peers</command-name>")[2]
        assert "refcoord rescue" in claude.call("Skill", skill="refcoord:refcoord").context


def test_an_mcp_tool_acts_as_the_session_and_in_its_worktree(solo):
    manage_claude_code(solo, "mcp", "add", "refcoord", "--", "refcoord", "mcp")
    solo.write(".claude/settings.local.json", '{"permissions": {"allow": ["mcp__refcoord"]}}')
    solo.git("worktree", "add", "build/linked")
    linked = solo.at("build/linked")
    with claude_code(solo) as claude:
        claude.bash("cd build/linked")
        assert not claude.write(linked.path / "src/app.py").failed
        turn = claude.call("mcp__refcoord__commit", message="Mine", session="terminal")
        assert not turn.failed, turn.result
    assert linked.git("show", "--format=%s", "--name-only").out.split() == ["Mine", "src/app.py"]
