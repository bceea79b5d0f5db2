"""Codex and Gemini CLI, from their recorded payloads."""

import json
import sys
import uuid

import pytest

from refcoord.clients.gemini import CLIENT as GEMINI
from refcoord.clients.gemini_shell import name_session
from refcoord.shell.patches import paths_in
from refcoord.system.paths import with_slashes
from tests.install.support import path_without_refcoord
from tests.support.clients import Codex, Gemini
from tests.support.world import PAYLOADS

CLAIMED = "src/auth.py"


class Naming:
    """Equal to any text that holds these words."""

    def __init__(self, words):
        self.words = words

    def __eq__(self, text):
        return self.words in text

    def __repr__(self):
        return f"<text with {self.words!r}>"


def context(event, words):
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": Naming(words)}}


@pytest.fixture
def solo(world):
    checkout = world.repository()
    checkout.configure("[sync]\nbackground = false\n")
    checkout.refcoord("init", "--client", "claude", "--client", "codex", "--client", "gemini")
    checkout.git("add", "-A")
    checkout.git("commit", "-m", "Adopt refcoord")
    checkout.refcoord("claim", CLAIMED, "-m", "login", "--session", "other")
    return checkout


@pytest.fixture(params=[Codex, Gemini])
def client(request, solo):
    return request.param(solo)


@pytest.fixture
def codex(solo):
    return Codex(solo)


@pytest.fixture
def gemini(solo):
    return Gemini(solo)


def test_every_recorded_payload_is_understood_and_passes(client, solo):
    for file in sorted((PAYLOADS / client.NAME).iterdir()):
        out = solo.run("refcoord-hook", stdin=json.dumps(client.payload(file.stem))).out
        reply = json.loads(out or "{}")
        if file.stem.startswith("SessionStart"):
            assert reply == context("SessionStart", CLAIMED), file.stem
        elif not file.stem.startswith(client.STOP):
            assert reply == {}, file.stem
    assert solo.sql("SELECT DISTINCT client FROM sessions WHERE client != ''") == [(client.NAME,)]


def test_a_refusal_has_exactly_the_clients_shape(client, solo):
    refusal = client.denial(Naming("login"))
    assert client.before_write(CLAIMED) == refusal
    assert client.before_write(str(solo.path / CLAIMED)) == refusal
    assert client.before_write("../src/auth.py", cwd=str(solo.path / "docs")) == refusal
    assert client.before_command(f"echo x > {CLAIMED}") == refusal
    assert client.before_write("src/app.py") == {}


def test_news_comes_with_a_prompt_and_after_a_tool(client, solo):
    client.send("SessionStart-startup")
    solo.refcoord("send", "all", "info", "lunch")
    assert client.send(f"{client.PROMPT}-none") == context(client.PROMPT, "lunch")
    solo.refcoord("send", "all", "info", "dinner")
    assert client.after_write("src/app.py") == context(client.AFTER, "dinner")


def test_at_a_stop_only_the_person_hears_of_uncommitted_work(client, solo):
    client.write("src/app.py")
    solo.agent()
    assert client.send(f"{client.STOP}-none") == {"systemMessage": Naming("src/app.py")}


def test_a_setting_turns_a_stop_down_once_over_uncommitted_work(client, solo):
    solo.configure("[sync]\nbackground = false\n[guard]\nremind_agent_at_stop = true\n")
    client.write("src/app.py")
    decision = "block" if client.NAME == "codex" else "deny"
    reminder = {"decision": decision, "reason": Naming("src/app.py")}
    assert client.send(f"{client.STOP}-none") == reminder
    assert client.send(f"{client.STOP}-active") == {}


def test_the_end_leaves_a_sessions_lines_to_be_adopted(client, solo):
    client.write("src/app.py")
    assert client.send(client.END) == {}
    assert "adopt --from" in solo.agent().write("src/app.py", "later\n").denied


@pytest.mark.parametrize("ending", [None, "exit 2", "kill -9 $$"], ids=["missing", "exit", "kill"])
def test_a_missing_or_broken_refcoord_blocks_nothing(client, solo, tmp_path, ending):
    (solo.machine.home / ".config/refcoord/launcher").unlink()
    client.hook_env = {"PATH": str(tmp_path)}
    if ending:
        (tmp_path / "refcoord-hook").write_text(f"#!/bin/sh\n{ending}\n")
        (tmp_path / "refcoord-hook").chmod(0o755)
    assert client.send("SessionStart-startup") == {"systemMessage": Naming("refcoord init")}
    assert client.before_write(CLAIMED) == {}
    for fixture in (f"{client.PROMPT}-none", f"{client.STOP}-none", client.END):
        assert client.send(fixture) == {}


def test_a_broken_installation_blocks_nothing(client, solo, tmp_path):
    launcher = solo.machine.home / ".config/refcoord/launcher"
    (tmp_path / "stale").write_text("#!/bin/sh\necho 'cannot start' >&2\nexit 2\n")
    (tmp_path / "stale").chmod(0o755)
    python, stale = with_slashes(sys.executable), (tmp_path / "stale").as_posix()
    assert python in launcher.read_text()
    launcher.write_text(launcher.read_text().replace(python, stale), newline="")
    solo.machine.env["PATH"] = path_without_refcoord()
    assert client.before_write(CLAIMED) == {}


def test_unreadable_state_passes_with_a_warning(client, solo):
    solo.sql("PRAGMA user_version = 999")
    assert client.before_write(CLAIMED) == {"systemMessage": Naming("could not check")}


def test_a_write_reported_by_two_sets_of_hooks_takes_no_other_lines(codex, solo):
    name, content = "docs/guide.md", "theirs\nguide\nmine\n"
    solo.agent().write(name, "theirs\nguide\n")
    codex.write(name, content)
    codex.after_write(name, content)

    solo.refcoord("commit", "-m", "Mine", env={"CODEX_SESSION_ID": codex.id})
    assert solo.git("show", f"HEAD:{name}").out == "guide\nmine\n"


@pytest.mark.parametrize(
    "part",
    [
        f"*** Update File: {CLAIMED}\n@@\n-auth = 1\n+auth = 2\n",
        f"*** Delete File: {CLAIMED}\r\n",
        f"*** Update File: {CLAIMED}\n*** Move to: src/login.py\n",
        f"*** Update File: src/app.py\n*** Move to: {CLAIMED}\n",
    ],
    ids=["update", "delete", "move away", "move onto"],
)
def test_one_claimed_file_refuses_the_whole_patch(codex, part):
    patch = codex.patch(f"*** Add File: a.py\n+a\n{part}*** Add File: z.py\n+z\n")
    refusal = codex.denial(Naming("login"))
    assert codex.send("PreToolUse-apply_patch", tool_input=patch) == refusal
    assert codex.before_command(f"pwd; apply_patch <<'EOF'\n{patch['command']}EOF") == refusal


def test_a_patchs_own_text_is_no_header():
    patch = (
        "*** Add File: a b.md\n+*** Add File: x\n  *** Update File: c.md\n@@\n *** Add File: y\n"
    )
    assert paths_in(patch) == ["a b.md", "c.md"]


def test_a_patch_for_another_machine_passes(codex):
    assert codex.before_write(CLAIMED, tool_target_is_remote=True) == {}


def test_a_patch_records_each_file_and_moved_lines_keep_their_owner(codex, solo):
    solo.agent().write("docs/guide.md", "theirs\nguide\n")
    move = "*** Update File: docs/guide.md\n*** Move to: docs/manual.md\n@@\n guide\n+mine\n"
    patch = codex.patch(f"{move}*** Add File: new.py\n+new\n*** Add File: ../outside\n+x\n")
    assert codex.send("PreToolUse-apply_patch", tool_input=patch) == {}
    (solo.path / "docs/guide.md").unlink()
    solo.write("docs/manual.md", "theirs\nguide\nmine\n")
    solo.write("new.py", "new\n")
    codex.send("PostToolUse-apply_patch", tool_input=patch)

    solo.refcoord("commit", "-m", "Mine", env={"CODEX_SESSION_ID": codex.id})
    assert solo.git("show", "HEAD:new.py").out == "new\n"
    assert solo.git("show", "HEAD:docs/manual.md").out == "guide\nmine\n"


def test_codex_ignores_a_session_name_that_its_daemon_leaks(codex):
    codex.hook_env = {"REFCOORD_SESSION": "other"}
    codex.send("SessionStart-startup", transcript_path=None)  # as with --ephemeral
    assert codex.before_write(CLAIMED) == codex.denial(Naming("login"))
    assert codex.checkout.sql("SELECT client FROM sessions WHERE client != ''") == [("codex",)]


def test_codex_subagents_are_stopped_on_each_others_lines_while_they_run(codex, solo):
    solo.write("src/app.py", "first\n")
    codex.after_write("src/app.py", "first\n", agent_id="first")
    assert codex.before_write("src/app.py", agent_id="second") == codex.denial(Naming("app.py"))
    assert codex.send("SubagentStop-none", agent_id="first") == {}
    assert codex.before_write("src/app.py", "3\n", agent_id="third") == {}


def test_after_clearing_codex_one_command_takes_back_its_earlier_lines(codex, solo):
    codex.write("src/app.py")
    codex.id = str(uuid.uuid4())
    stop = codex.before_write("src/app.py", "later\n")["hookSpecificOutput"]
    command = stop["permissionDecisionReason"].split("before /clear: ")[1].splitlines()[0]
    assert "adopt --from" in command

    solo.run("sh", "-c", command, env={"CODEX_SESSION_ID": codex.id})

    assert "+changed" in solo.refcoord("diff", env={"CODEX_SESSION_ID": codex.id}).out


@pytest.mark.parametrize("path", ["auth.py", "@src/auth.py", "@/src/auth.py", "src/%61uth.py"])
def test_a_path_that_gemini_would_mend_is_refused(gemini, path):
    edit = {"file_path": path, "old_string": "1", "new_string": "2"}
    assert gemini.send("BeforeTool-replace", tool_input=edit) == gemini.denial(Naming("login"))


def test_a_new_file_is_not_taken_for_its_namesake(gemini):
    assert gemini.before_write("auth.py") == {}


def test_a_write_that_failed_is_no_edit(gemini, solo):
    gemini.before_write("src/app.py")
    gemini.after_write("src/app.py", tool_response={"error": {"message": "Permission denied"}})
    assert solo.refcoord("who", "src/app.py").out == "Nobody holds or edits that.\n"


def test_gemini_hears_after_a_tool_what_it_would_drop_before(gemini, solo):
    solo.configure('[paths]\nexclusive = ["docs/**"]\n[sync]\nbackground = false\n')
    assert gemini.before_write("docs/guide.md") == {}
    assert gemini.after_write("docs/guide.md") == context("AfterTool", "docs/guide.md")


def test_clearing_gemini_keeps_the_session_and_its_claims(gemini, solo):
    reply = gemini.before_command("refcoord claim docs")
    solo.run("bash", "-c", reply["hookSpecificOutput"]["tool_input"]["command"])
    gemini.send("SessionEnd-clear")
    cleared = Gemini(solo)
    cleared.send("SessionStart-clear")
    assert cleared.before_write("docs/guide.md") == {}
    assert solo.agent().write("docs/guide.md").denied


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("refcoord claim -- a", "refcoord claim {} -- a"),
        ("refcoord -C .. who | cat", "refcoord {} -C .. who | cat"),
        ("echo é && bin/refcoord inbox list", "echo é && bin/refcoord inbox {} list"),
        ("for f in a; do refcoord claim $f; done", "for f in a; do refcoord claim {} $f; done"),
        ("refcoord commit -m 'a; refcoord who'", "refcoord commit {} -m 'a; refcoord who'"),
        ("git add refcoord; grep refcoord x; pytest refcoord/x", None),
    ],
)
def test_only_calls_of_refcoord_get_geminis_session(tmp_path, script, expected):
    changed = name_session(script, str(tmp_path), "1", GEMINI)
    assert changed == (expected or script).format("--session gemini:1")


@pytest.mark.parametrize("script", ["uvx refcoord who", "bash -c 'refcoord who'"])
def test_a_call_through_another_program_gets_a_variable(tmp_path, script):
    assert (
        name_session(script, str(tmp_path), "1", GEMINI)
        == f"export REFCOORD_GEMINI_SESSION=1; {script}"
    )
