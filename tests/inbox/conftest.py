import pytest

from tests.inbox.support import TARGET, TRACKER


@pytest.fixture
def alice(world):
    checkout = world.found("Alice", config=f'[paths]\ninbox = ["{TARGET}"]\n')
    checkout.commit({TARGET: TRACKER})
    checkout.git("push")
    return checkout
