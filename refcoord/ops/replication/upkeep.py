"""Looking after everyone's records on the remote: which are lost, which dead (spec C9, C10)."""

from refcoord.ops.replication.receive import forget
from refcoord.rules import limits
from refcoord.rules.protocol.records import NEWER_VERSION, Record
from refcoord.storage.tables.ledger import Held, Ledger
from refcoord.storage.tables.view import View

# Records by their kind and clone.
Records = dict[tuple[str, str], Record]

# How long a clone holds a record before it takes it for dead, unless it is asked to prune.
_PATIENCE = limits.DAY


def lost_records(view: View, now: float) -> Records:
    """The verified records that the remote has lost, or holds an older version of."""
    ledger, lost = Ledger(view.db), Records()
    for held in ledger.held_but_not_there():
        if held.sequence_there is not None:
            is_lost = held.sequence_there < held.sequence
        else:
            is_lost = now < held.needed_until and held.problem_there != NEWER_VERSION
        if is_lost and (record := ledger.record(held.kind, held.clone)):
            lost[held.kind, held.clone] = record
        elif held.problem_there is None:
            forget(view, held)
    return lost


def dead_records(view: View, now: float, *, prune: bool) -> list[Held]:
    return Ledger(view.db).needless(now, received_before=now - (0 if prune else _PATIENCE))
