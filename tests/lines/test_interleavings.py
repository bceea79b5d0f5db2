"""Random work by sessions, subagents and a person, through the real handlers and real git.

Set `INTERLEAVINGS` to a range such as `100-400` to try other seeds.
"""

import os
from unittest.mock import patch

import pytest

from tests.support.busy_tree import BusyTree

SEEDS = range(*map(int, os.environ.get("INTERLEAVINGS", "0-8").split("-")))


@pytest.mark.parametrize("seed", SEEDS)
def test_no_line_is_lost_and_each_commit_is_exact_or_asks(world, seed):
    checkout = world.repository()
    checkout.write(".refcoord/config.toml", "")
    checkout.configure("[sync]\nbackground = false\n")
    checkout.commit({".refcoord/config.toml": ""})
    with patch.dict(os.environ, checkout.machine.env, clear=True):
        BusyTree(checkout, seed).run(steps=60)
