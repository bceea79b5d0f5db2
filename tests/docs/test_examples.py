"""Runs the commands that the manual shows: each page's blocks in order, in a scene set for it.

Every command of an `sh` block must succeed. In a `console` block the prompt says who types, a
comment gives any exit code but 0, and the output must match, apart from names, ids and ages.
"""

import re
import shlex

import pytest

from tests.docs.manual import MANUAL

# These install software or run for minutes. `test_links` checks what they name.
NOT_RUN = re.compile(r"^(pipx?|make|claude|(\.venv/bin/)?(python|pytest)) .*\n", re.MULTILINE)
PROMPT = re.compile(r"^([\w' -]+)\$ (.*?)(?: +# exits (\d))?\n", re.MULTILINE)
VARYING = {
    r"session [a-z]+-[a-z]+": "session NAME",
    r"\b[0-9a-f]{10,12}\b": "COMMIT",
    r"\b\d+[smh]( \d+[sm])?\b": "TIME",
    r" +": " ",
    # Only where PowerShell is installed.
    r"note clients PowerShell.*": "",
}


class Reader:
    """Types at a terminal."""

    def __init__(self, checkout, **env):
        self.checkout, self.env = checkout, env

    def type(self, command, code=0):
        return self.checkout.run("bash", "-ec", command, code=code, env=self.env).text


class AgentsShell:
    """Runs a command between the client's hooks."""

    def __init__(self, checkout):
        self.agent = checkout.agent()

    def type(self, command, code=0):
        answer = self.agent.bash(command, code)
        return answer.denied or answer.result.text + answer.context


class AgentsEditor:
    """Makes the call `Edit PATH OLD NEW` between the client's hooks."""

    def __init__(self, checkout):
        self.agent = checkout.agent()

    def type(self, command, code=0):
        _, path, old, new = shlex.split(command)
        answer = self.agent.replace(path, old, new)
        return answer.denied or answer.context


def readme(world):
    alice = world.repository()
    alice.git("clone", "--bare", ".", world.remote)
    alice.git("remote", "add", "origin", world.url)
    alice.configure("[sync]\nbackground = false\n")
    yield {"you": Reader(alice)}
    alice.git("push", "origin", "main")
    bob = world.clone("Bob")
    agents = {"agent-1": alice, "agent-2": alice, "bob's agent": bob}
    yield {"alice": Reader(alice), "bob": Reader(bob)} | {
        name: AgentsShell(checkout) for name, checkout in agents.items()
    }


def ci(world):
    alice, bob = world.found(), world.clone("Bob", init=False)
    alice.git("switch", "-c", "tokens")
    alice.refcoord("claim", "src/auth.py", "-m", "rotating tokens")
    bob.commit({"src/auth.py": "auth = 2\n"})
    yield {"ci": Reader(bob)}


def clients(world):
    yield {"you": Reader(world.repository())}


def commands(world):
    alice = world.found()
    alice.git("switch", "-c", "tokens")
    yield {"you": Reader(alice)}
    yield {"bob": Reader(world.clone("Bob", init=False))}


def conflicts(world):
    alice = world.found()
    alice.commit({"limits.toml": "retries = 3\nworkers = 4\ntimeout = 30\n"})
    alice.git("push")
    alice.git("switch", "-c", "tuning")
    bob = world.clone("Bob", init=False)
    bob.git("switch", "-c", "slow-network")
    bob.commit({"limits.toml": bob.read("limits.toml").replace("30", "90")})
    bob.git("push", "origin", "slow-network")
    alice.refcoord("sync")
    yield {"alice": Reader(alice), "agent": AgentsEditor(alice)}


def inbox(world):
    alice = world.found(config='[paths]\ninbox = ["docs/work-items.md"]\n')
    alice.commit({"docs/work-items.md": "# Open\n\n| Id | Item |\n|---|---|\n| 41 | Search |\n"})
    yield {"you": Reader(alice)}


def peers(world):
    alice = world.found()
    alice.agent(env={"REFCOORD_SESSION": "calm-otter"})
    alice.refcoord("announce", "design", "--session", "planner")
    sent = alice.refcoord("send", "planner", "status", "--json").json
    yield {"you": Reader(alice, REFCOORD_SESSION="planner", ID=sent["id"])}


def sharing(world):
    alice = world.found()
    agent = alice.agent()
    for path in ("src/app.py", "README.md", "docs/guide.md"):
        agent.write(path)
    yield {"you": Reader(alice, **agent.env)}


def troubleshooting(world):
    bob = world.found("Bob")
    bob.agent()
    bob.configure("")
    yield {"you": Reader(bob), "bob": Reader(bob)}


def trust(world):
    alice = world.found()
    alice.refcoord("claim", "docs")
    record = world.server().git("ls-tree", "--name-only", "refs/coord/claims").out
    yield {"you": Reader(alice, CLONE=record.partition(".")[0])}


# A scene yields its cast before each block, for as long as it has something to prepare.
SCENES = {
    scene.__name__: scene
    for scene in (
        *(readme, ci, clients, commands, conflicts, inbox),
        *(peers, sharing, troubleshooting, trust),
    )
}


def runnable(page):
    if page.path.stem in ("performance", "reliability"):
        return []
    blocks = [(b.info, NOT_RUN.sub("", b.content)) for b in page.blocks("sh", "console")]
    return [(language, text) for language, text in blocks if text.strip()]


def steady(output):
    for pattern, stand_in in VARYING.items():
        output = re.sub(pattern, stand_in, output)
    return output.strip()


def replay(transcript, cast):
    before, *steps = PROMPT.split(transcript)
    assert not before
    for who, command, code, shown in zip(*[iter(steps)] * 4, strict=True):
        assert steady(cast[who].type(command, int(code or 0))) == steady(shown), command


@pytest.mark.parametrize("page", [each for each in MANUAL if runnable(each)], ids=str)
def test_the_commands_that_a_page_shows_work_as_shown(world, page):
    scene, cast = SCENES[page.path.stem.lower()](world), {}
    for language, text in runnable(page):
        cast = next(scene, cast)
        if language == "console":
            replay(text, cast)
        else:
            cast["you"].type(text)
