"""Taking back, once, what version 0.1.0 published and this one does not (spec A3, R4)."""

from refcoord.ops.peers.announcing import known_prefixes
from refcoord.ops.peers.prefixes import learn_prefixes
from refcoord.ops.peers.reporting import status_report
from refcoord.rules.peers import activities
from refcoord.rules.protocol.records import PRESENCE
from refcoord.storage.clone import Clone
from refcoord.storage.repository.git_config import GitConfig
from refcoord.storage.tables.ledger import Ledger


def retract(clone: Clone) -> None:
    if clone.db.get("retracted"):
        return
    learn_prefixes(clone, GitConfig(clone.git))
    ledger, own_id = Ledger(clone.db), clone.db.get("clone_id", "")
    published = [kind for kind in (PRESENCE,) if ledger.record(kind, own_id)]
    with clone.db:
        _drop_prompt_words(clone)
        _drop_reports(clone)
        clone.db.set({"retracted": True, "roots_due": " ".join(published)})


def _drop_prompt_words(clone: Clone) -> None:
    peers, prefixes = clone.settings.peers, known_prefixes(clone)
    for session in clone.sessions.own():
        branch = clone.db.get(f"branch {session.session}", session.branch)
        allowed = {
            *activities.features_in_prompt(session.features, peers, prefixes),
            *activities.features_in_name(branch, peers),
            *activities.features_in_text(session.context, peers),
        }
        session.features = " ".join(name for name in session.features.split() if name in allowed)
        session.activity = activities.without_unknown_step(session.activity, peers)
        clone.sessions.put([session])


def _drop_reports(clone: Clone) -> None:
    """A report is plain text, so it stays only if it is what the session would report now."""
    for receipt in clone.messages.receipts("clone = '' AND report != ''"):
        session = clone.sessions.named(receipt.session)
        if not session or receipt.report != status_report(clone, session):
            receipt.report = ""
            clone.messages.put_receipts([receipt])
