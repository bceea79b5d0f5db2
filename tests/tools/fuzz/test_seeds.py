"""Each fuzz target's oracles hold on its seeds. Needs no atheris."""

import pytest

from tests.tools.fuzz.targets import claim_log, fragment, payload, record, shell


@pytest.mark.parametrize("target", [claim_log, fragment, payload, record, shell])
def test_the_oracles_hold_on_the_seeds(target):
    seeds = list(target.seeds())
    assert len(seeds) > 3
    for seed in seeds:
        target.check(seed)
