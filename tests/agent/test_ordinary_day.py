"""A day on which nobody harms anybody draws no stop and no note."""

import sys

import pytest

from tests.support.sharing import dirty, stored
from tests.support.world import Agent

AREAS = ("cart", "search", "login", "billing")
MODULE = "import os\n\n\ndef {0}():\n    return 0\n"
ROUTES = "".join(f"def {area}_route():\n    return None\n\n\n" for area in AREAS) + "END = 1\n"
TOOLS = {
    # Like the real one, it rewrites the manifest and the lock file, and fills an ignored folder.
    "npm": """
import json, os, sys
if sys.argv[1] == "install":
    for name in ("package.json", "package-lock.json"):
        data = json.load(open(name))
        data["dependencies"][sys.argv[2]] = "1.0.0"
        open(name, "w").write(json.dumps(data, indent=2, sort_keys=True) + "\\n")
    os.makedirs("build/" + sys.argv[2])
""",
    "black": """
import pathlib
for file in pathlib.Path("shop").glob("*.py"):
    if "'" in (text := file.read_text()):
        file.write_text(text.replace("'", '"'))
""",
    "pytest": """
import pathlib
for file in pathlib.Path("shop").glob("*.py"):
    compile(file.read_text(), file.name, "exec")
pathlib.Path("tests.log").write_text("passed")
""",
}


class Heard(Agent):
    """Keeps all that the hooks and commands say to the agent."""

    def __init__(self, checkout):
        super().__init__(checkout)
        self.heard = []
        self.briefing = self.start().context
        self.heard.clear()

    def send(self, fixture, **fields):
        answer = super().send(fixture, **fields)
        self.heard += filter(None, [answer.denied, answer.context, answer.blocked])
        return answer

    def run(self, command):
        result = self.bash(command).result
        if result and ("refcoord:" in result.err or "note:" in result.err):
            self.heard.append(result.err)


@pytest.fixture
def shop(alice):
    for name, source in TOOLS.items():
        tool = alice.machine.home / "bin" / name
        alice.write(tool, f"#!{sys.executable}{source}")
        tool.chmod(0o755)
    alice.machine.env["PATH"] = f"{alice.machine.home / 'bin'}:{alice.machine.env['PATH']}"
    manifest = '{\n  "dependencies": {\n    "left": "1.0.0"\n  }\n}\n'
    files = {f"shop/{area}.py": MODULE.format(area) for area in AREAS}
    alice.commit(
        files | {"shop/routes.py": ROUTES, "package.json": manifest, "package-lock.json": manifest}
    )
    return alice


def morning(agent, area):
    agent.prompt()
    yield agent.run(f"cat shop/{area}.py | head; git log --oneline -3")
    yield agent.replace(f"shop/{area}.py", "return 0", f"return '{area}'")
    yield agent.write(f"shop/{area}_test.py", f"def test_{area}():\n    assert True\n")
    route = f"def {area}_route():\n    return"
    yield agent.replace("shop/routes.py", f"{route} None", f"{route} '/{area}'")
    yield agent.run("black . && pytest")
    yield agent.replace(f"shop/{area}.py", "import os\n\n\n", "")
    yield agent.run(f"sed -i s/True/1/ shop/{area}_test.py; pytest shop/{area}_test.py")
    yield agent.run(f"echo scratch > {area}.tmp; rm {area}.tmp")
    yield agent.write(f"shop/{area}_test.py", f"def test_{area}():\n    assert 2\n")
    yield agent.stop()


def interleave(*routines):
    for _ in zip(*routines, strict=True):
        pass


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in tools are POSIX scripts")
@pytest.mark.parametrize("sessions", [1, 4])
def test_an_ordinary_day_draws_no_stop_and_no_note(shop, sessions):
    agents = {area: Heard(shop) for area in AREAS[:sessions]}
    first, last = agents[AREAS[0]], agents[AREAS[sessions - 1]]
    assert first.briefing == ""

    interleave(*(morning(agent, area) for area, agent in agents.items()))
    first.run("npm install ms")
    last.run("git stash -q -- shop/billing.py; pytest; git stash pop -q || true")
    for area, agent in agents.items():
        agent.run(f"refcoord commit -m 'Build {area}'")
        assert stored(shop, f"shop/{area}.py") == f'def {area}():\n    return "{area}"\n'
        assert stored(shop, "shop/routes.py").count('"/') == AREAS.index(area) + 1
        assert '"ms"' in stored(shop, "package-lock.json")
    assert dirty(shop) == ""

    for step in ("one", "two"):
        last.run(f"echo {step} >> docs/guide.md")
        last.run("git stash -q; pytest; git stash pop -q")
        last.run(f"git add docs/guide.md && git commit -qm 'Step {step}'")
    first.replace("README.md", "Shop", "Our shop")
    last.run("git reset --soft HEAD~2")
    last.run("git commit -qm 'Write the guide' docs/guide.md")
    first.run("git commit -qam 'Name the shop'")
    for agent in agents.values():
        agent.stop()
        agent.end()

    assert dirty(shop) == ""
    assert [text for agent in agents.values() for text in agent.heard] == []
    assert shop.refcoord("rescue", "--list", "--json").json["files"] == []
