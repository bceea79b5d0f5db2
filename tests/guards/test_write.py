"""What an agent's write meets."""

import pytest


def spread(source, destination):
    source.refcoord("sync")
    destination.refcoord("sync")


def test_a_write_that_meets_nothing_passes_in_silence(alice):
    assert alice.agent().write("src/app.py").silent


def test_refusal_names_holder_reason_age_and_a_command_that_works(alice, bob):
    alice.refcoord("claim", "src/auth.py", "-m", "rotating tokens")
    bob.refcoord("sync")
    agent = bob.agent()

    refusal = agent.write("src/auth.py").denied

    for fact in ("src/auth.py", "Alice", "rotating tokens", "ago", "expires in"):
        assert fact in refusal
    assert bob.read("src/auth.py") == "auth = 1\n"
    assert agent.write("src/auth.py").denied
    alice.refcoord("release", "--all")
    bob.run("sh", "-c", refusal.split("release: ")[1].splitlines()[0], env=agent.env)
    assert not agent.write("src/auth.py").denied


@pytest.mark.parametrize(
    ("fixture", "argument"), [("Edit", "file_path"), ("NotebookEdit", "notebook_path")]
)
def test_every_writing_tool_is_guarded(solo, fixture, argument):
    solo.refcoord("claim", "src", "--session", "other")
    tool_input = {argument: str(solo.path / "src/new.ipynb")}
    assert solo.agent().send(f"PreToolUse-{fixture}", tool_input=tool_input).denied


def test_one_file_has_one_name(solo):
    (solo.path / "link").symlink_to("src")
    claimed = ["Src/App.py", "docs/caf\u00e9.md", "app/[id]/page.tsx", "lib/new", "src/auth.py"]
    solo.refcoord("claim", *claimed, "--session", "other")
    agent = solo.agent()

    same = ["src/app.py", "docs/CAFE\u0301.md", "app/[id]/page.tsx", "lib/new/a.py", "link/auth.py"]
    assert [path for path in same if not agent.write(path).denied] == []
    assert [path for path in ["app/i/page.tsx", "lib/newer"] if agent.write(path).denied] == []


def test_free_ignored_and_outside_files_pass_silently(world):
    alice = world.found(config='[paths]\nfree = ["**/*.lock"]\n')
    alice.refcoord("claim", ".", "--session", "other")
    agent = alice.agent()

    assert agent.write("src/app.py").denied
    for path in ("src/uv.lock", "debug.log", "build/out.js", "../elsewhere.txt", ".git/note"):
        assert agent.write(path).silent
    alice.refcoord("sync")
    assert alice.refcoord("who", "--json").json["edits"] == []


def test_a_tracked_file_that_matches_an_ignore_pattern_is_guarded(solo):
    solo.write("build/keep.txt", "kept\n")
    solo.git("add", "-f", "build/keep.txt")
    solo.refcoord("claim", ".", "--session", "other")
    assert solo.agent().write("build/keep.txt").denied


def test_a_change_to_the_ignore_rules_counts_at_once(solo):
    solo.refcoord("claim", "src", "--session", "other")
    agent = solo.agent()
    assert agent.write("src/cache/a.tmp").denied
    solo.write("src/.gitignore", "cache/\n")
    assert agent.write("src/cache/a.tmp").silent


def test_a_persons_claim_admits_their_own_agents_only(alice, bob):
    alice.refcoord("claim", "src")
    bob.refcoord("sync")
    assert alice.agent().write("src/app.py").silent
    assert bob.agent().write("src/app.py").denied


def test_an_open_edit_on_another_machine_stops_once_and_its_owner_is_told(alice, bob):
    first, second = alice.agent(), bob.agent()
    first.write("src/app.py")
    spread(alice, bob)

    assert "Alice" in second.write("src/app.py").denied
    assert not second.write("src/app.py").denied
    assert second.write("src/app.py").silent

    spread(bob, alice)
    news = first.prompt().context
    assert all(fact in news for fact in ("now conflicts", "src/app.py, line 1", "Bob"))
    alice.refcoord("sync")
    assert first.prompt().silent


def test_an_open_edit_in_another_worktree_stops_once(solo):
    solo.git("worktree", "add", "../second")
    solo.agent().write("src/app.py")
    other = solo.at("../second").agent()
    assert "in the worktree" in other.write("src/app.py", "app = 3\n").denied
    assert not other.write("src/app.py", "app = 3\n").denied


def test_an_edit_that_was_undone_stops_nobody(solo):
    solo.agent().write("src/app.py")
    solo.git("restore", "src/app.py")
    assert solo.agent().write("src/app.py").silent


@pytest.mark.parametrize(("policy", "denials"), [("refuse", 2), ("note", 0)])
def test_the_overlap_policy_is_a_setting(world, policy, denials):
    alice = world.found(config=f'[guard]\noverlap = "{policy}"\n')
    alice.agent().write("src/app.py")
    agent = alice.agent()
    answers = [agent.write("src/app.py", f"{attempt}\n") for attempt in range(2)]
    assert sum(bool(answer.denied) for answer in answers) == denials
    assert "uncommitted changes" in answers[0].denied + answers[0].context


def test_unpushed_work_stops_once_and_forgotten_when_squashed_in(alice, bob):
    alice.git("switch", "-c", "login")
    author = alice.agent()
    author.write("src/app.py")
    author.git("commit", "-am", "Work")
    spread(alice, bob)
    agent = bob.agent()

    stop = agent.write("src/app.py").denied
    assert all(fact in stop for fact in ("Alice", "login", "not pushed", "ago"))
    assert agent.write("src/app.py", "again\n").silent

    alice.git("switch", "main")
    alice.git("merge", "--squash", "login")
    alice.git("commit", "-m", "Squash")
    alice.git("push")
    spread(alice, bob)
    assert [edit["holder"] for edit in bob.refcoord("who", "--json").json["edits"]] == ["Bob"]


def test_the_edit_of_a_session_that_is_gone_stops_once_and_names_nobody_to_ask(alice, bob):
    gone = alice.agent()
    gone.write("src/app.py")
    gone.end()
    spread(alice, bob)
    agent = bob.agent()
    stop = agent.write("src/app.py").denied
    assert "uncommitted" in stop
    assert "refcoord send" not in stop
    assert agent.write("src/app.py").silent


def test_a_conflicted_file_may_be_resolved_and_the_holder_is_told(alice, bob):
    bob.git("switch", "-c", "side")
    bob.commit({"src/app.py": "app = 2\n"})
    alice.commit({"src/app.py": "app = 3\n"})
    alice.git("push")
    alice.refcoord("claim", "src")
    bob.git("pull", "--no-rebase", "origin", "main", code=1)
    bob.refcoord("sync")
    agent = bob.agent()

    assert "in conflict" in agent.write("src/app.py", "app = 5\n").context
    assert agent.write("src/auth.py").denied
    bob.refcoord("sync")
    assert "merge conflict in src/app.py" in alice.refcoord("sync").err


def test_the_first_write_claims_an_exclusive_path_until_it_is_committed(world):
    alice = world.found(config='[paths]\nexclusive = ["docs/**"]\n')
    bob = world.clone("Bob")
    first, second = alice.agent(), bob.agent()

    assert "exclusive" in first.write("docs/guide.md").context
    assert alice.agent().write("docs/guide.md").denied
    spread(alice, bob)
    assert second.write("docs/guide.md").denied

    first.git("commit", "-am", "Rewrite the guide")
    spread(alice, bob)
    assert "merge conflict" in second.write("docs/guide.md").denied
    assert "exclusive" in second.write("docs/guide.md").context


def test_the_file_picks_the_repository(world, alice):
    alice.refcoord("claim", "src", "--session", "other")
    elsewhere = world.repository("Alice", folder="another project")
    agent = elsewhere.agent(settings=alice.path / ".claude/settings.json")

    refusal = agent.write(alice.path / "src/app.py").denied

    alice.refcoord("release", "--all", "--session", "other")
    elsewhere.run("sh", "-c", refusal.split("release: ")[1].splitlines()[0], env=agent.env)
    assert alice.refcoord("list", "--json").json["claims"]
    agent.end()
    assert alice.refcoord("list", "--json").json["claims"] == []
    assert not (elsewhere.path / ".git/refcoord").exists()


@pytest.mark.parametrize(
    "pattern",
    [
        "*.TMP",
        "/src/**/a.tmp",
        "**/cache/",
        "a.t[lm]p",
        "\\a.tmp",
        "\ufeffcache\r",
        "src/*/?.*",
        "*",
    ],
)
def test_ignore_patterns_of_every_shape_count_wherever_they_are(solo, pattern):
    solo.refcoord("claim", "src", "--session", "other")
    agent = solo.agent()
    assert agent.write("src/cache/a.tmp").denied
    (solo.machine.home / "ignores").write_text(pattern + "\n", encoding="utf-8", newline="")
    solo.git("config", "--global", "core.excludesFile", "~/ignores")
    solo.git("config", "core.ignoreCase", "true")
    assert agent.write("src/cache/a.tmp").silent
