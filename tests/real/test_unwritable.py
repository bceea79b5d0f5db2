"""A full disk and a read-only git directory, as real mounts in a namespace of the test's own."""

import subprocess

import pytest

from tests.support.branches import branch, share
from tests.support.world import Checkout

FRAGMENT = "@@ section: Shop\n- queued\n"
STATE = ".git/refcoord"


class Mounted(Checkout):
    """Runs everything in the namespace that `holder` keeps open."""

    holder = None

    def run(self, *command, **options):
        enter = (
            "nsenter",
            f"--target={self.holder.pid}",
            "--user",
            "--mount",
            "--preserve-credentials",
        )
        return super().run(*enter, "env", f"--chdir={self.path}", *command, **options)

    def sh(self, script, **options):
        return self.run("sh", "-c", script, **options)


@pytest.fixture
def bob(world, alice):
    """His state is on a small disk of its own, and knows of Alice's claim."""
    alice.refcoord("claim", "src/auth.py")
    clone = world.clone("Bob", init=False)
    bob = Mounted(clone.machine, clone.path)
    keep_open = ["unshare", "--map-root-user", "--mount", "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(keep_open, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as bob.holder:
        assert bob.holder.stdout.readline()
        bob.sh(f"mkdir {STATE} && mount -t tmpfs -o size=4m small {STATE}")
        bob.sh(f"cat > {STATE}/config.toml", stdin="[sync]\nbackground = false\n")
        bob.refcoord("init")
        yield bob


@pytest.mark.parametrize("last_to_close", ["a hook", "a command"])
@pytest.mark.parametrize(
    ("fault", "repair", "cause"),
    [
        (f"cat /dev/zero > {STATE}/filler || true", f"rm {STATE}/filler", "disk is full"),
        (f"mount -o remount,ro {STATE}", f"mount -o remount,rw {STATE}", "cannot write"),
    ],
    ids=["full", "read-only"],
)
def test_claims_hold_work_is_kept_and_all_resumes(alice, bob, fault, repair, cause, last_to_close):
    agent = bob.agent()
    agent.refcoord("inbox", "add", "README.md", stdin=FRAGMENT)
    agent.write("src/app.py", "lost\n")
    agent.write("docs/guide.md", "mine\n")
    bob.git("restore", "src/app.py")
    if last_to_close == "a command":
        bob.refcoord("sync")
    bob.sh(fault)

    for writer in (agent, bob.agent()):
        assert "Alice" in writer.write("src/auth.py").denied
        assert "Alice" in writer.bash("sed -i s/1/2/ src/auth.py").denied
    unrecorded = agent.write("new.py")
    assert not unrecorded.denied
    assert cause in unrecorded.warning
    looked = bob.refcoord("who", "src/auth.py", code=None)
    assert looked.code == 3 or (cause in looked.err and "full" in cause)
    # There may be just enough room to queue it, and then that must not be called a failure.
    second = agent.refcoord("inbox", "add", "README.md", stdin=FRAGMENT, code=None)
    assert cause in second.text
    assert cause in agent.refcoord("claim", "lib", code=None).text
    bob.sh(fault)  # the commands above may have freed a block
    assert cause in agent.refcoord("commit", "-m", "Mine", code=1).err

    bob.sh(repair)
    agent.refcoord("rescue")
    assert bob.read("src/app.py") == "lost\n"
    agent.refcoord("commit", "-m", "Mine")
    agent.refcoord("inbox", "merge")
    assert bob.read("README.md").count("- queued") == 1 + (second.code != 1)
    assert bob.git("status", "--porcelain").out == "?? new.py\n"
    agent.refcoord("claim", "lib")
    alice.refcoord("claim", "lib", code=3)


def test_peers_compares_new_branches_although_it_can_keep_nothing(alice, bob):
    share(alice, bob)
    for name in ("one", "two"):
        branch(alice, name, 5, push=True)
    bob.sh(f"mount -o remount,ro {STATE}")
    bob.git("fetch")
    assert bob.refcoord("peers").out.startswith("1 merge conflict\n  notes (line 5): ")
