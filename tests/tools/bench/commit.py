"""The commit guard against its peer's, and `refcoord commit` against git's own."""

from itertools import count

from tests.support.world import World
from tests.tools.bench.stage import bare_python, crowded_clone, install
from tests.tools.bench.timing import Case, race, report

FILE = "src/auth.py"
VERSIONS = count()


def run(root, scripts):
    small = crowded_clone(root / "small", scripts, claims=10, clones=2)
    large = crowded_clone(root / "large", scripts, claims=10_000, clones=200)
    peer, plain = _guarded_by_the_peer(root / "peer"), World(root / "plain").repository()
    python = bare_python(small, scripts)
    guard = _guard("`puenteo guard`", peer, {})
    cases = [python, guard]
    for size, checkout in {"10 claims": small, "10,000 claims": large}.items():
        agent = checkout.agent()
        cases.append(_guard(f"an agent's commit, {size}", checkout, agent.env, agent))
    person = crowded_clone(root / "person", scripts, claims=10, clones=2)
    cases.append(_guard("a person's commit, 10 claims", person, {}))
    race(cases, rounds=40)
    report("The commit guard", cases, [python, guard])

    git = _commit("`git commit`, no hooks", plain, "git commit -qam Change")
    start = Case("`refcoord --version`", small, "exec refcoord --version")
    agent = small.agent()
    cases = [
        *(git, start),
        _commit("`git commit` under `puenteo guard`", peer, git.command),
        _commit("`git commit` under refcoord's three hooks", small, git.command, agent),
        _commit("`refcoord commit`", small, "exec refcoord commit -m Change", agent),
    ]
    small.git("commit", "-qam", "Settle")
    race(cases, rounds=30)
    report("A whole commit", cases, [git, start])


def _guarded_by_the_peer(root):
    checkout = World(root, install("peers", "puenteo==0.13.0")).repository()
    checkout.run("puenteo", "guard", "install")
    checkout.run("puenteo", "claim", *(f"lib/m{number}.py" for number in range(10)))
    return checkout


def _changer(checkout, agent):
    def change():
        content = f"version = {next(VERSIONS)}\n" + "unchanged = True\n" * 299
        agent.edit(FILE, checkout.read(FILE), content) if agent else checkout.write(FILE, content)
        if (checkout.path / ".git/refcoord").exists():
            checkout.sql("REPLACE INTO meta VALUES ('fetched_at', unixepoch())")  # a fresh view

    return change


def _guard(name, checkout, env, agent=None):
    """The pre-commit hook alone, on one staged file that has changed since the last run."""
    change = _changer(checkout, agent)

    def stage():
        change()
        checkout.git("add", FILE)

    return Case(name, checkout, "exec .git/hooks/pre-commit", env=env, expect="", before=stage)


def _commit(name, checkout, command, agent=None):
    env = agent.env if agent else {}
    return Case(name, checkout, command, env=env, before=_changer(checkout, agent))
