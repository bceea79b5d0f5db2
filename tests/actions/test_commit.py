"""`refcoord commit`, with real git and real processes."""

import os
import shlex
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.servers import script
from tests.support.sharing import TEXT, dirty, install_hook, owners, sharing, stored, suggested
from tests.support.systems import needs_signals
from tests.support.world import Checkout, eventually

ONLY_FIRST, ONLY_SECOND = TEXT.replace("one", "ONE"), TEXT.replace("two", "TWO")
BOTH = "ONE\nTWO\nthree\nfour\n"
PAUSE = "touch .git/waiting; until [ -e .git/go ]; do sleep 0.05; done"
# What the pre-commit framework does around its checks.
SETS_ASIDE = """
git diff --binary > .git/aside.patch && git checkout -- .
{}
git apply .git/aside.patch
"""


def start_commit(agent, **options):
    return subprocess.Popen(
        ["refcoord", "commit", "-m", "Work"],
        cwd=agent.checkout.path,
        env=agent.checkout.machine.env | agent.env,
        start_new_session=True,
        **options,
    )


@pytest.mark.parametrize("order", [1, -1])
def test_each_commits_its_own_section_in_either_order(solo, order):
    first, second = solo.agent(), solo.agent()
    sections = ["".join(f"line {n}\n" for n in range(42)), "\n## Section\n\ntext\n"]
    first.write("README.md", "# Shop\n" + sections[0])
    second.edit("README.md", "line 41\n", "line 41\n" + sections[1])
    early, late = [first, second][::order]
    early.refcoord("commit", "-m", "Early")
    assert stored(solo, "README.md") == "# Shop\n" + sections[::order][0]
    assert f"Refcoord-Session: {early.name}" in solo.git("log", "-1", "--format=%(trailers)").out
    late.refcoord("commit", "-m", "Late")
    assert (stored(solo, "README.md"), dirty(solo)) == ("# Shop\n" + "".join(sections), "")


def test_anothers_staging_stays_staged(solo):
    solo.commit({"notes": TEXT})
    first, second = solo.agent(), solo.agent()
    first.edit("notes", "one", "ONE")
    first.write("new", "new\n")
    first.git("add", "-A")
    first.edit("notes", "four", "FOUR")
    second.edit("notes", "two", "TWO")
    second.refcoord("commit", "-m", "Two")
    assert (stored(solo), stored(solo, revision="")) == (ONLY_SECOND, BOTH)
    assert dirty(solo) == "A  new\nMM notes\n"


def test_a_line_that_both_changed_is_refused_with_commands_that_work(solo):
    first, second = sharing(solo)
    second.edit("notes", "ONE", "Uno")
    refusal = second.refcoord("commit", "-m", "Two", code=3).text
    assert "notes:1" in refusal
    assert "+Uno" in refusal
    second.bash(suggested(refusal))
    assert "adopted" in first.prompt().context
    second.refcoord("commit", "-m", "Two")
    assert stored(solo) == "Uno\nTWO\nthree\nfour\n"


@pytest.mark.parametrize("content", [b"\0new", b"new\n"])
def test_recreating_a_file_that_another_deleted_is_a_clash(solo, content):
    solo.commit({"data": content.replace(b"new", b"old")})
    first, second = solo.agent(), solo.agent()
    first.bash("rm data")
    solo.write("../source", content)
    assert second.bash("cp ../source data").denied
    second.bash("cp ../source data")
    second.bash(suggested(second.refcoord("commit", "-m", "Data", code=3).text))
    second.refcoord("commit", "-m", "Data")
    assert stored(solo, "data") == content.decode()


def test_a_failing_hook_changes_nothing(solo):
    first, _ = sharing(solo)
    install_hook(solo, "pre-commit", "echo lint failed; exit 1")
    head = solo.head()
    assert "lint failed" in first.refcoord("commit", "-m", "One", code=1).text
    assert (solo.head(), dirty(solo), solo.read("notes")) == (head, " M notes\n", BOTH)


def test_hooks_may_change_the_message_and_add_generated_files(solo):
    first, _ = sharing(solo)
    install_hook(solo, "pre-commit", "git show :notes > copy; git add copy")
    install_hook(solo, "commit-msg", 'echo "Change-Id: 1" >> "$1"')
    first.refcoord("commit", "-m", "One")
    assert "Change-Id: 1" in solo.git("log", "-1").out
    assert (stored(solo, "copy"), dirty(solo)) == (ONLY_FIRST, " M notes\n")


def test_a_hook_that_stages_anothers_line_is_refused_with_a_way_out(solo):
    first, second = sharing(solo)
    second.write("src/auth.py")
    install_hook(solo, "pre-commit", "git add -u")
    refusal = first.refcoord("commit", "-m", "One", code=3).text
    assert (stored(solo), dirty(solo)) == (TEXT, " M notes\n M src/auth.py\n")
    first.bash(suggested(refusal))
    assert solo.read("notes") == ONLY_SECOND


def test_changes_that_a_hook_sets_aside_keep_their_owner_and_claim(solo):
    first, second = sharing(solo)
    first.write("src/app.py")
    first.refcoord("claim", "src/app.py")
    install_hook(solo, "pre-commit", SETS_ASIDE.format("refcoord status; refcoord sync"))
    second.refcoord("commit", "-m", "Two")
    assert (stored(solo), solo.read("notes")) == (ONLY_SECOND, BOTH)
    assert owners(solo) == {"notes": {first.name}, "src/app.py": {first.name}}
    assert "vanished" not in first.prompt().context
    second.refcoord("who", "src/app.py", code=3)


def test_commits_are_signed_as_git_is_set_to(solo):
    key = solo.machine.home / "key"
    solo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    first, _ = sharing(solo)
    for setting in [("gpg.format", "ssh"), ("user.signingKey", key), ("commit.gpgSign", "true")]:
        solo.git("config", *setting)
    first.refcoord("commit", "-m", "One")
    assert "SSH SIGNATURE" in solo.git("cat-file", "commit", "HEAD").out


def test_racing_commits_all_land(solo):
    agents = sharing(solo)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda agent: agent.refcoord("commit", "-m", "Work"), agents))
    assert (stored(solo), dirty(solo)) == (BOTH, "")


def test_a_plain_commit_that_lands_meanwhile_is_not_undone(solo):
    first, _ = sharing(solo)
    install_hook(solo, "pre-commit", f"[ -e .git/waiting ] || {{ {PAUSE}; }}")
    process = start_commit(first)
    try:
        eventually((solo.path / ".git/waiting").exists)
        solo.commit({"README.md": "newer\n"})
    finally:
        solo.write(".git/go", "")
    assert process.wait() == 0
    assert (stored(solo, "README.md"), stored(solo)) == ("newer\n", ONLY_FIRST)
    assert dirty(solo) == " M notes\n"


def pause_at(checkout, step):
    """Hold `refcoord commit` in a hook, or just before or after one of its git commands."""
    when, name = step.split()
    if when == "in":
        install_hook(checkout, name, PAUSE)
        return
    git = f'{shlex.quote(shutil.which("git"))} "$@"'
    paused = f"{PAUSE}; exec {git}" if when == "before" else f"{git} || exit; {PAUSE}; exit"
    body = f'case " $* " in *" {name} "*) {paused};; esac\nexec {git}'
    wrapper = script(checkout.machine.home / "bin/git", body)
    checkout.machine.env["PATH"] = f"{wrapper.parent}{os.pathsep}{checkout.machine.env['PATH']}"


@pytest.mark.parametrize(
    ("step", "stop", "lands"),
    [
        ("after write-tree", "SIGKILL", False),
        ("in pre-commit", "SIGKILL", False),
        ("in commit-msg", "SIGKILL", False),
        ("before commit-tree", "SIGKILL", False),
        ("after commit-tree", "SIGKILL", False),
        ("before update-ref", "SIGKILL", True),
        ("in reference-transaction", "SIGKILL", True),
        ("in reference-transaction", "SIGINT", True),
        ("after update-ref", "SIGKILL", True),
        ("in post-commit", "SIGKILL", True),
    ],
)
@needs_signals
def test_a_kill_at_any_step_leaves_all_or_nothing(solo, step, stop, lands):
    first, second = sharing(solo)
    head = solo.head()
    pause_at(solo, step)
    # A test run that a shell put in the background would hand down an ignored SIGINT.
    process = start_commit(first, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    try:
        eventually((solo.path / ".git/waiting").exists)
        os.killpg(process.pid, signal.Signals[stop])
        code = process.wait(60)
    finally:
        solo.write(".git/go", "")
    assert code in (-signal.Signals[stop], 128 + signal.Signals[stop])
    eventually(lambda: not (solo.path / ".git/index.lock").exists())
    expected = ONLY_FIRST if lands else TEXT
    assert solo.head("HEAD~" if lands else "HEAD") == head
    assert (stored(solo), stored(solo, revision="")) == (expected, expected)
    assert (solo.read("notes"), dirty(solo)) == (BOTH, " M notes\n")

    second.refcoord("commit", "-m", "Two")
    assert stored(solo) == (BOTH if lands else ONLY_SECOND)
    if not lands:
        first.refcoord("commit", "-m", "One")
    assert (stored(solo), dirty(solo)) == (BOTH, "")


def test_the_first_commit_of_a_repository(world):
    checkout = Checkout(world.machine("Alice"), world.root)
    checkout.git("init", "empty")
    checkout = world.join(checkout.at("empty"))
    first, second = checkout.agent(), checkout.agent()
    first.write("notes", "one\n")
    second.edit("notes", "one\n", "one\ntwo\n")
    second.refcoord("commit", "-m", "Two")
    assert checkout.git("ls-tree", "--name-only", "HEAD").out == "notes\n"
    assert stored(checkout) == "two\n"
    first.refcoord("commit", "-m", "One")
    assert stored(checkout) == "one\ntwo\n"


def test_a_commit_on_a_detached_head_can_release_its_claim(solo):
    solo.git("switch", "--detach")
    agent = solo.agent()
    agent.refcoord("claim", "src/app.py", "docs")
    agent.write("src/app.py")
    agent.refcoord("commit", "-m", "App", "--release")
    assert (stored(solo, "src/app.py"), solo.head("HEAD~")) == ("changed\n", solo.head("main"))
    solo.agent().refcoord("who", "src/app.py")
    solo.agent().refcoord("who", "docs", code=3)


@pytest.mark.parametrize("hook", ["", SETS_ASIDE.format("")], ids=["plain", "set aside"])
def test_lines_move_to_a_branch_off_the_default_one(solo, hook):
    first, second = sharing(solo)
    solo.git("switch", "-c", "shared")
    solo.commit({"README.md": "later\n"})
    install_hook(solo, "pre-commit", hook)
    head = solo.head()
    first.refcoord("commit", "-m", "One", "--branch", "fix")
    assert (solo.head(), solo.head("fix~")) == (head, solo.head("main"))
    assert (stored(solo, revision="fix"), solo.read("notes")) == (ONLY_FIRST, ONLY_SECOND)
    assert owners(solo) == {"notes": {second.name}}
    assert "vanished" not in first.prompt().context


def test_paths_are_needed_while_subagents_run(solo):
    agent = solo.agent()
    agent.write("src/app.py", agent_id="one")
    agent.write("src/auth.py", agent_id="two")
    agent.bash(suggested(agent.refcoord("commit", "-m", "All", code=2).text))
    agent.refcoord("commit", "-m", "App", "src/app.py")
    agent.send("SubagentStop-none", agent_id="two")
    assert agent.refcoord("commit", "-m", "Rest", "--json").json["files"] == ["src/auth.py"]
