import pytest

from tests.install.support import HookedCheckout


@pytest.fixture
def repo(world, monkeypatch):
    return HookedCheckout.create(world, monkeypatch)
