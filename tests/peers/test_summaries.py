"""What a session is said to be doing."""

import pytest

from refcoord.core.config import Peers
from refcoord.peers import activities
from tests.peers.support import overview, say, sync

PHASES = "ideate discover design review release research debug tdd security bootstrap adopt context"
EVALS = ("memory", "api", "tool", "regression", "safety")


def only_session(checkout):
    (session,) = overview(checkout)["sessions"]
    return session


@pytest.mark.parametrize(
    ("prompt", "activity"),
    [
        *((f"/{name} the login page", name) for name in PHASES.split()),
        *((f"/evals {kind}", f"evals:{kind}") for kind in EVALS),
        ("/kickstart:vision", "kickstart:vision"),
        ("/sprint-build", "sprint:build"),
        ("/sprint plan", "sprint:plan"),
        ("/sprint acquisition", "sprint"),
        ("/sprint-acquire-acme", "sprint"),
        ("/evals:acme", "evals"),
        ("/Team:Design", "design"),
        ("$tdd", "tdd"),
        ("/security-review", "security"),
        ("/idle", None),
        ("/unheard-of", None),
        ("design the page", None),
        ("", None),
    ],
)
def test_a_command_names_the_activity(prompt, activity):
    assert activities.activity_of_prompt(prompt, Peers()) == activity


@pytest.mark.parametrize(
    ("prompt", "features"),
    [
        ("Build F-004, then (PROJ-123). F-004 first!", ["F-004", "PROJ-123"]),
        ("see #ENG-7", ["ENG-7"]),
        ("UTF-8, SHA-256, GPL-3.0, X86-64 and CVE-2024-1234", []),
        ("the key is AKIA-1234-SECRET or sk_AB-12", []),
        ("step-2", []),
        ("MRN-483920 and WINTER-2026", []),
        ("postgres://app:PROJ-2026@db TOKEN=ENG-902211 https://example.com/F-1", []),
        ('"ENG-7", `F-1` and **PROJ-2**.', ["ENG-7", "F-1", "PROJ-2"]),
    ],
)
def test_feature_ids_in_a_prompt(prompt, features):
    assert activities.features_in_prompt(prompt, Peers(), {"PROJ", "ENG"}) == features


@pytest.mark.parametrize(
    ("branch", "features"),
    [
        ("feat/F-004-login", ["F-004"]),
        ("ada/eng-12-login", ["ENG-12"]),
        ("login_PROJ-9", ["PROJ-9"]),
        ("fix/login-attempt-2", []),
        ("patch-1", []),
        ("", []),
    ],
)
def test_feature_ids_in_a_branch(branch, features):
    assert activities.features_in_name(branch, Peers()) == features


def test_a_teams_pattern_finds_only_short_words_with_a_digit():
    assert activities.features_in_prompt("fix #12", Peers(feature_pattern=r"#\d+"), ()) == ["#12"]
    assert activities.features_in_name("story-7-x", Peers(r"story-\d+")) == ["story-7"]
    assert activities.features_in_prompt(f"buy acme {'9' * 30} KEY=a1", Peers(".*"), ()) == []


def test_each_event_reaches_the_other_machine(alice, bob):
    def seen():
        sync(alice)
        return only_session(bob)["summary"]

    agent = alice.agent()
    assert seen() == "[active] main — nothing uncommitted | Doc: none"
    say(agent, "/design F-004")
    agent.write("docs/login.md")
    assert seen() == "[design] F-004 — changed docs/login.md | Doc: docs/login.md"
    agent.send("PreToolUse-Write", tool_name="Skill", tool_input={"skill": "tdd"})
    agent.write("docs/api/a.txt")
    assert seen() == "[tdd] F-004 — changed 2 files in docs/ | Doc: docs/login.md"
    agent.stop()
    assert seen().startswith("[idle] F-004 — ")
    say(agent, "go on")
    assert seen().startswith("[tdd] F-004 — ")
    agent.end()
    assert seen().startswith("[closing] F-004 — ")


def test_the_summary_follows_the_branch(solo):
    solo.git("switch", "-c", "fix/F-004-login")
    agent = solo.agent()
    for branch, expected in [
        ("fix/F-004-b", ("debug", ["F-004"])),
        ("design/F-005", ("design", ["F-005"])),
        ("chores", ("active", [])),
    ]:
        agent.stop()
        solo.git("switch", "-c", branch)
        agent.prompt()
        session = only_session(solo)
        assert (session["activity"], session["features"]) == expected


def test_an_announcement_stands_until_the_work_changes(solo):
    agent = solo.agent()
    words = ("Sprint:Build", "F-004 login", "--status", "half done", "--doc", "docs/guide.md")
    agent.refcoord("announce", *words)
    agent.prompt()
    session = only_session(solo)
    assert session["summary"] == "[sprint:build] F-004 login — half done | Doc: docs/guide.md"
    assert (session["context"], session["status"]) == ("F-004 login", "half done")
    say(agent, "now F-009")
    assert only_session(solo)["summary"] == "[sprint:build] F-009 — nothing uncommitted | Doc: none"
    assert "[active] main" in agent.refcoord("announce", "--clear").out


def test_a_team_maps_its_own_activities(solo):
    solo.configure('[sync]\nbackground = false\n[peers.activities]\n"/Ship-It" = "shipping"\n')
    say(solo.agent(), "/ship-it now")
    assert only_session(solo)["activity"] == "shipping"
    assert "shipping" in solo.refcoord("announce", "dancing", code=2).err


def test_an_ignored_path_cannot_be_announced(solo):
    assert "git ignores secret.log" in solo.refcoord("announce", "--doc", "secret.log", code=2).err
