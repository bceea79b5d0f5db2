import shutil
from contextlib import suppress

import pytest
from hypothesis import settings

from refcoord.clone.clone import OFF
from tests.support.simulation import Host, Peer
from tests.support.world import World

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def world(tmp_path):
    yield World(tmp_path.resolve())
    # A background sync ends by itself when its clone's state is gone.
    for state in list(tmp_path.glob("**/.git/refcoord")):
        # Windows keeps the files that it has open, so there the marker has to end it.
        with suppress(OSError):
            (state / OFF).touch()
        shutil.rmtree(state, ignore_errors=True)


@pytest.fixture
def alice(world):
    return world.found("Alice")


@pytest.fixture
def bob(world, alice):
    return world.clone("Bob")


@pytest.fixture
def solo(world):
    """One workstation: a clone with no remote."""
    checkout = world.join(world.repository("Alice"))
    checkout.git("add", "-A")
    checkout.git("commit", "-m", "Adopt refcoord")
    return checkout


@pytest.fixture
def host():
    """A remote in memory, for the protocol alone."""
    return Host()


@pytest.fixture
def ann(host):
    return Peer(host, "ann")


@pytest.fixture
def ben(host):
    return Peer(host, "ben")
