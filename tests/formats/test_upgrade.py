"""An earlier release is upgraded in place, while a teammate stays on it."""

import os

import pytest

from tests.support import releases
from tests.support.servers import script
from tests.support.sharing import TEXT, dirty, owners, sharing, stored

pytestmark = pytest.mark.skipif(
    not releases.has_earlier_release(), reason="needs the project's whole history"
)


@pytest.fixture(scope="session")
def earlier_wheel(tmp_path_factory):
    return releases.earlier_wheel(tmp_path_factory.mktemp("earlier"))


@pytest.fixture(scope="session")
def current_wheel(tmp_path_factory):
    return releases.current_wheel(tmp_path_factory.mktemp("current"))


@pytest.fixture(scope="session")
def never_upgraded(tmp_path_factory, earlier_wheel):
    return releases.Installation(tmp_path_factory.mktemp("bobs"), earlier_wheel)


@pytest.fixture
def installation(world, earlier_wheel):
    return releases.Installation(world.root / "alices", earlier_wheel)


@pytest.fixture
def alice(world, installation):
    world.scripts = installation.scripts
    return world.found("Alice", config='[paths]\ninbox = ["docs/guide.md"]\n')


@pytest.fixture
def bob(world, alice, never_upgraded):
    world.scripts = never_upgraded.scripts
    return world.clone("Bob")


@pytest.fixture
def upgrade(world, alice, installation, current_wheel):
    """Only pip runs: the earlier release's launcher and code cache stay, and `init` is not run."""

    def run():
        [cache] = (installation.site / "__pycache__").glob("refcoord.*")
        left = [cache, alice.machine.home / ".config/refcoord/launcher"]
        before = [file.read_bytes() for file in left]
        installation.install(current_wheel)
        assert [file.read_bytes() for file in left] == before
        # Hooks fall back on the PATH, which would hide a launcher that no longer works.
        decoy = script(world.root / "decoy/refcoord-hook", "exit 0")
        alice.machine.env["PATH"] = f"{decoy.parent}{os.pathsep}{alice.machine.env['PATH']}"

    return run


def sync(*checkouts):
    for checkout in checkouts:
        said = checkout.refcoord("sync").text
        assert "kipped" not in said
        assert "rebuilt" not in said


def holders(checkout, *options):
    claims = checkout.refcoord("list", "--json", *options).json["claims"]
    return {claim["path"]: claim["holder"] for claim in claims}


def queue(who, line):
    who.refcoord("inbox", "add", "README.md", stdin=f"@@ section: Shop\n{line}\n")


def test_everything_stored_before_an_upgrade_is_found_after_it(alice, bob, upgrade):
    first, second = sharing(alice)
    names = {first.name, second.name}
    first.refcoord("claim", "src/auth.py")
    bob.refcoord("claim", "lib")
    queue(second, "- queued before")
    first.write("src/app.py", "lost\n")
    alice.git("restore", "src/app.py")
    assert "src/app.py" in first.prompt().context
    sync(alice)

    upgrade()

    assert "Bob" in first.write("lib/new.py").denied
    assert second.write("src/auth.py").denied
    assert not first.write("src/auth.py").denied
    alice.write("lib/new.py", "new\n")
    alice.git("add", "lib")
    assert "Bob" in alice.git("commit", "-m", "Trespass", code=1).err
    alice.git("rm", "-rf", "lib")
    assert holders(alice, "--cached") == {"src/auth.py": "Alice", "lib": "Bob"}
    assert owners(alice)["notes"] == names == {first.name, second.name}

    second.refcoord("commit", "-m", "Two")
    assert stored(alice) == TEXT.replace("two", "TWO")
    first.refcoord("commit", "-m", "One")
    assert (stored(alice), dirty(alice)) == ("ONE\nTWO\nthree\nfour\n", "")
    alice.refcoord("inbox", "merge")
    assert "- queued before" in stored(alice, "README.md")
    first.refcoord("rescue")
    assert alice.read("src/app.py") == "lost\n"
    first.refcoord("release", "src/auth.py")
    assert holders(bob) == {"lib": "Bob"}


def test_a_teammate_on_the_earlier_release_sees_and_is_seen(alice, bob, upgrade):
    alice.refcoord("claim", "before.txt")
    upgrade()
    ours, theirs = alice.agent(), bob.agent()
    ours.refcoord("claim", "src/auth.py")
    theirs.refcoord("claim", "lib")
    ours.write("src/app.py")
    theirs.write(".gitignore", "*.tmp\n")
    queue(ours, "- from Alice")
    queue(theirs, "- from Bob")
    sync(alice, bob, alice)

    claims = {"before.txt": "Alice", "src/auth.py": "Alice", "lib": "Bob"}
    assert holders(alice) == holders(bob) == claims
    for agent, other, claimed, edited in [
        (ours, theirs, "lib/new.py", ".gitignore"),
        (theirs, ours, "src/auth.py", "src/app.py"),
    ]:
        person = other.checkout.machine.name
        for _ in range(2):
            assert person in agent.write(claimed).denied
        agent.refcoord("claim", claimed, code=3)
        # The earlier release stops by file, and its presence does not say which lines.
        answer = agent.write(edited)
        assert person in (answer.context if agent is ours else answer.denied)
        assert not agent.write(edited).denied
        assert other.name in agent.refcoord("peers", "--json").out
        agent.refcoord("send", other.name, "info", f"hello, {person}")
        sync(other.checkout)
        assert f"hello, {person}" in other.prompt().context

    bob.refcoord("inbox", "merge")
    assert {"- from Alice", "- from Bob"} <= set(stored(bob, "README.md").splitlines())
    assert "nothing to fold" in alice.refcoord("inbox", "merge").out
    bob.git("push")
    alice.git("pull", "--ff-only")
    queue(theirs, "- later")
    alice.refcoord("inbox", "merge")
    assert "- later" in stored(alice, "README.md")
    assert "nothing to fold" in bob.refcoord("inbox", "merge").out

    sync(alice, bob)
    assert bob.sql("SELECT ref, name, problem FROM slots WHERE problem != ''") == []
