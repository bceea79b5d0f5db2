import pytest


@pytest.fixture
def held(alice, bob):
    """Alice holds src/auth.py and lib/, and Bob's clone knows it."""
    alice.refcoord("claim", "src/auth.py", "lib/", "-m", "rotating tokens")
    bob.refcoord("sync")


@pytest.fixture
def ci(world, alice):
    """A clone that has never run `init`, on an account with no git identity."""
    checkout = world.clone("Runner", init=False)
    (checkout.machine.home / ".gitconfig").unlink()
    return checkout
