import pytest


@pytest.fixture
def laptop(world, alice):
    """Alice's second clone. It has her key, so her directives bind there."""
    return world.clone("Alice", folder="laptop")
