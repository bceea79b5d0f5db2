"""Taking back, once, what version 0.1.0 published and this one does not (spec A3, R4)."""

from refcoord.clone.clone import Clone
from refcoord.git.config import GitConfig
from refcoord.lines.owners import is_certain
from refcoord.lines.ownership import examine
from refcoord.peers import activities
from refcoord.peers.prefixes import learn_prefixes
from refcoord.peers.receipts import status_report
from refcoord.peers.summary import known_prefixes
from refcoord.protocol.records import CLAIMS, PRESENCE
from refcoord.sync.disclosure import disclose
from refcoord.view.records import Ledger


def retract(clone: Clone, now: float) -> None:
    if clone.state.retracted:
        return
    config = GitConfig(clone.git)
    learn_prefixes(clone, config)
    ledger = Ledger(clone.db)
    own_id = clone.state.clone_id
    published = [kind for kind in (CLAIMS, PRESENCE) if ledger.record(kind, own_id)]
    if published:
        _allow_named_paths(clone, now)
    disclose(clone, config, now)
    with clone.db:
        _drop_prompt_words(clone)
        _drop_reports(clone)
        clone.state.retracted = True
        clone.state.roots_due = " ".join(published)


def _allow_named_paths(clone: Clone, now: float) -> None:
    """Allow the files that a session wrote by name.

    That version kept no list of them, but such a file has a certain owner.
    """
    for name in clone.trees.names():
        if there := clone.in_worktree(name):
            files = examine(there, now, sorted({e.path for e in clone.edits.open_here(name)}))
            named = [path for path, file in files.items() if any(map(is_certain, file.owners))]
            clone.disclosure.allow_paths(named, now)


def _drop_prompt_words(clone: Clone) -> None:
    peers = clone.settings.peers
    prefixes = known_prefixes(clone)
    for session in clone.sessions.own():
        branch = clone.state.last_branch(session.session) or session.branch
        allowed = {
            *activities.features_in_prompt(session.features, peers, prefixes),
            *activities.features_in_name(branch, peers),
            *activities.features_in_text(session.context, peers),
        }
        session.features = " ".join(name for name in session.features.split() if name in allowed)
        session.activity = activities.without_unknown_step(session.activity, peers)
        clone.sessions.put([session])


def _drop_reports(clone: Clone) -> None:
    """Blank each status report that is not what its session would report now."""
    for receipt in (r for r in clone.directives.own_receipts() if r.report):
        session = clone.sessions.named(receipt.session)
        if not session or receipt.report != status_report(clone, session):
            receipt.report = ""
            clone.directives.put_receipts([receipt])
