"""The vectors in `spec/vectors`, which any implementation must pass."""

import json
from pathlib import Path

import pytest

from refcoord.claims.contests import contest
from refcoord.core import paths
from refcoord.core.model import Claim, Target
from refcoord.core.overlap import overlap
from refcoord.protocol import clocks, records

VECTORS = Path(__file__).parents[2] / "spec" / "vectors"


def each(name):
    cases = json.loads((VECTORS / f"{name}.json").read_text())
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.get("name"))


@each("records")
def test_a_record_is_accepted_or_rejected_by_name(case):
    record = records.Record(case["body"].encode(), case["signature"].encode())
    rejection = None
    try:
        records.verify(record, case["kind"], case["clone"], case["repository"])
    except records.BadRecordError as error:
        rejection = error.code
    assert rejection == case["rejection"]


@each("covering")
def test_a_target_covers_a_path(case):
    assert paths.covers(Target(**case["target"]), case["path"]) == case["covers"]


@each("overlap")
def test_targets_overlap_in_either_order(case):
    one, other = Target(**case["one"]), Target(**case["other"])
    assert overlap(one, other) == overlap(other, one) == case["overlap"]


@each("deadlines")
def test_a_peers_claim_has_a_deadline(case):
    deadline = clocks.deadline(case["renewed"], case["expires"], case["first_seen"])
    assert (deadline or None) == case["deadline"]


@each("contests")
def test_a_contest_has_one_move(case):
    own, other = Claim(**case["own"]), Claim(clone="other", **case["other"])
    move = contest(
        own, other, case["now"], clock_is_off=case["clock_is_off"], listed=case["listed"]
    )
    assert move.name.lower() == case["move"]
