import pytest

from tests.real.harness.gitea import running_gitea
from tests.real.harness.sshd import running_sshd


@pytest.fixture(scope="session")
def gitea():
    with running_gitea() as server:
        yield server


@pytest.fixture(scope="session")
def sshd():
    with running_sshd() as server:
        yield server


@pytest.fixture(params=["gitea", "sshd"])
def hosted_world(request, world):
    """A world whose remote is on each real server in turn. Alice and Bob can push to it."""
    request.getfixturevalue(request.param).host(world)
    return world
