"""What the benchmarks run on: installed programs, and repositories with a crowd of clones."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

from refcoord.clone.clone import read_settings
from refcoord.git.worktree import find_worktree
from tests.support.crowd import publish_crowd
from tests.support.world import World
from tests.tools.bench.timing import Case

PROJECT = Path(__file__).parents[3]
TOOLS = PROJECT / ".tools" / "bench"


def install(name, *requirements):
    """A virtual environment of its own, on the same Python. Returns its scripts folder."""
    scripts = TOOLS / name / "bin"
    if not scripts.exists():
        subprocess.run([sys.executable, "-m", "venv", scripts.parent], check=True)
    subprocess.run(
        [scripts / "pip", "install", "-q", *requirements], check=True, capture_output=True
    )
    return scripts


def install_refcoord():
    """As users get it: an editable install would slow every start of Python down."""
    shutil.rmtree(PROJECT / "build", ignore_errors=True)
    return install("refcoord", f"{PROJECT}[mcp]")


def claimed_target(number):
    """Mostly files, with a folder and a glob in every twenty."""
    folder = f"packages/p{number // 20}"
    special = {18: ("folder", f"{folder}/lib"), 19: ("glob", f"{folder}/tests/**/*.py")}
    return special.get(number % 20, ("file", f"{folder}/src/m{number % 20}.py"))


def crowded_clone(root, scripts, *, claims, clones):
    """A clone set up by `init` alone, with the signed claims of other clones in view."""
    world = World(root, scripts)
    checkout = world.found(background=True)
    repository = read_settings(find_worktree(str(checkout.path))).repository
    first = 20 - min(claims, 20)  # so that even ten claims have the folder and the glob
    targets = [claimed_target(number) for number in range(first, first + claims)]
    publish_crowd(world, repository, [targets[i::clones] for i in range(clones)], time.time())
    assert checkout.refcoord("sync", "--json").json["claims"] == claims
    return checkout


def hook_case(name, agent, fixture, fields=dict, **options):
    """One event, through the very command that `init` put into the client's settings."""
    command = agent.command(agent.payload(fixture)["hook_event_name"])

    def payload():
        return json.dumps(agent.payload(fixture, **fields()))

    return Case(name, agent.checkout, command, payload, agent.hook_env, **options)


def bare_python(checkout, scripts):
    return Case("`python -c pass`", checkout, f"exec {scripts / 'python'} -c pass")
