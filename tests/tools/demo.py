"""Plays refcoord's main job with the real commands, on two scratch clones and a bare remote."""

import shlex
import tempfile
import textwrap
from pathlib import Path

from tests.support.world import World


def heading(text):
    print(f"\n# {text}")


def show(checkout, command, code=0, env=None):
    print(f"{checkout.machine.name.lower()}$ {command}")
    print(checkout.run(*shlex.split(command), code=code, env=env).text, end="")


def show_write(agent, path, content="changed\n", *, denied):
    answer = agent.write(path, content)
    assert bool(answer.denied) == denied, answer
    print(f"{agent.checkout.machine.name.lower()}'s agent> Write {path}")
    print(textwrap.indent(answer.denied or answer.context or "(allowed)", "  "))


def show_edit(agent, path, old, new, *, denied):
    answer = agent.replace(path, old, new)
    assert bool(answer.denied) == denied, answer
    assert not answer.context, answer
    print(f"{agent.name}> Edit {path}: {old!r} to {new!r}")
    print(textwrap.indent(answer.denied or "(allowed, in silence)", "  "))


def claims_cross_machines(alice, bob):
    heading("Alice claims a file")
    show(alice, "refcoord claim src/auth.py -m 'rotating tokens'")

    heading("Bob's clone sees it through the git remote")
    show(bob, "refcoord who src/auth.py", code=3)

    heading("His agent is refused; its payloads are recorded ones, sent to the installed hook")
    agent = bob.agent()
    show_write(agent, "src/auth.py", denied=True)

    heading("So are his commit, his push and CI")
    bob.git("switch", "-c", "tweak")
    bob.write("src/auth.py", "auth = 2\n")
    show(bob, "git commit -am Tweak", code=1)
    show(bob, "git commit --quiet --no-verify -am Tweak")
    show(bob, "git push --quiet origin tweak", code=1)
    show(bob, "refcoord check --base origin/main", code=3)

    heading("After the release, all of it passes")
    show(alice, "refcoord release --all")
    show(bob, "git push --quiet origin tweak")
    show(bob, "refcoord check --base origin/main")

    heading("An edit is seen elsewhere without any claim")
    show_write(agent, "src/app.py", denied=False)
    show(bob, "refcoord sync")
    show(alice, "refcoord sync")
    show(alice, "refcoord who")
    show_write(alice.agent(), "src/app.py", "app = 3\n", denied=True)


def a_conflict_is_seen_at_the_write(world):
    alice = world.found("Alice")
    alice.commit({"limits.toml": "retries = 3\nworkers = 4\ntimeout = 30\n"})
    alice.git("push")
    alice.git("switch", "-c", "tuning")

    heading("Bob, who has not set up refcoord, pushes a branch that changes the timeout")
    bob = world.clone("Bob", init=False)
    bob.git("switch", "-c", "slow-network")
    bob.commit({"limits.toml": bob.read("limits.toml").replace("30", "90")})
    show(bob, "git push --quiet origin slow-network")
    show(alice, "refcoord sync")

    heading("Alice's agent is free in the rest of that file, and is stopped once at his line")
    agent = alice.agent()
    show_edit(agent, "limits.toml", "retries = 3", "retries = 5", denied=False)
    show_edit(agent, "limits.toml", "timeout = 30", "timeout = 10", denied=True)
    show_edit(agent, "limits.toml", "timeout = 30", "timeout = 10", denied=False)

    heading("It went ahead, so her branch has a conflict, though nothing is committed yet")
    show(alice, "refcoord conflicts --diff", code=3)


def two_sessions_share_a_file(checkout):
    heading("Two agents in one working tree change neighbouring lines of one file")
    checkout.git("add", "-A")
    checkout.commit({"tasks.md": "- login: open\n- search: open\n"})
    first, second = checkout.agent(), checkout.agent()
    show_edit(first, "tasks.md", "login: open", "login: done", denied=False)
    show_edit(second, "tasks.md", "search: open", "search: done", denied=False)
    show(checkout, "refcoord status")

    heading("An edit is stopped only at the other's line")
    show_edit(second, "tasks.md", "login: done", "login: dropped", denied=True)

    heading("Neither can sweep up or throw away the other's line")
    show(checkout, "git commit -am Search", code=1, env=second.env)
    print("$ git restore tasks.md")
    print(textwrap.indent(second.bash("git restore tasks.md").denied, "  "))

    heading("Each commits its own")
    show(checkout, "refcoord commit -m 'Finish search'", env=second.env)
    show(checkout, "refcoord commit -m 'Finish login'", env=first.env)
    show(checkout, "git log -2 --patch --unified=0 '--format=%s%n%b'")


def put_a_team_to_work(world):
    """Four agents on two machines, under a roster. Returns Alice's clone, Bob's, and his agent."""
    alice, bob = world.found("Alice"), world.clone("Bob")
    roster = alice.refcoord("key").out + bob.refcoord("key").out
    alice.commit({".refcoord/allowed_signers": roster})
    alice.git("push")
    alice.git("switch", "-c", "feat/F-004-login")
    bob.git("switch", "-c", "search")

    def at_work(checkout, prompt, *paths):
        agent = checkout.agent()
        agent.send("UserPromptSubmit-none", prompt=prompt)
        for path in paths:
            agent.write(path)
        return agent

    at_work(alice, "/design the login flow", "docs/login.md").refcoord("claim", "src/auth.py")
    tester = at_work(alice, "/evals regression for F-002", "evals/cart.py", "evals/pay.py")
    tester.refcoord("inbox", "add", "README.md", stdin="@@ section: Shop\nThe cart has evals.\n")
    at_work(bob, "/debug F-123", "src/search.py")
    latecomer = at_work(bob, "/design F-004")
    for checkout in (bob, alice, bob):
        checkout.refcoord("sync")
    return alice, bob, latecomer


def peers_are_seen_and_steered(world):
    alice, bob, agent = put_a_team_to_work(world)
    heading("Alice sees every session, and that two are designing the same feature")
    show(alice, "refcoord peers")

    heading("She stops Bob's agent from her machine")
    show(alice, f"refcoord send {agent.name} stop 'we have this one' --feature F-004")
    show(bob, "refcoord sync")
    show_write(agent, "docs/sign-in.md", denied=True)
    show(bob, "refcoord sync")
    show(alice, "refcoord messages")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        world = World(Path(scratch).resolve())
        claims_cross_machines(world.found("Alice"), world.clone("Bob"))
        a_conflict_is_seen_at_the_write(World(world.root / "branches"))
        two_sessions_share_a_file(world.join(world.repository("Carol")))
        peers_are_seen_and_steered(World(world.root / "team"))


if __name__ == "__main__":
    main()
