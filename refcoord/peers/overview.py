"""Everyone's sessions at a glance."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from refcoord.clone.clone import Clone
from refcoord.core import limits
from refcoord.core.model import HERE, RELEASED, Claim, Directive, Edit, Fragment, Owned, Session
from refcoord.peers.conflicts import Conflict, among_all, session_key
from refcoord.peers.merge_conflicts import MergeConflict
from refcoord.peers.summary import Summary, summary_of


@dataclass
class Peer:
    """A session that is at work or has just ended, or that still holds something."""

    owner: Owned
    session: Session | None = None
    claims: list[Claim] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    fragments: list[Fragment] = field(default_factory=list)

    @property
    def changed(self) -> list[str]:
        return list(dict.fromkeys(edit.path for edit in self.edits))

    @property
    def announced(self) -> list[str]:
        return self.session.paths.split("\n") if self.session and self.session.paths else []

    @cached_property
    def summary(self) -> Summary | None:
        return summary_of(self.session, self.edits) if self.session else None


@dataclass
class Overview:
    conflicts: list[Conflict]
    peers: list[Peer]
    directives: list[Directive]
    merge_conflicts: list[MergeConflict]

    def remedy_sent(self, conflict: Conflict) -> Directive | None:
        """The suggested directive, if anyone has sent it and it still stands."""
        suggested = (session_key(conflict.second), conflict.remedy, conflict.reason)
        sent = (
            d for d in self.directives if ((d.to_clone, d.to_session), d.kind, d.text) == suggested
        )
        return next(sent, None)


def overview(clone: Clone, merge_conflicts: list[MergeConflict], now: float) -> Overview:
    sessions = {session_key(session): session for session in clone.sessions.all()}
    claims = clone.claims.newest(-1, now)
    all_edits = clone.edits.all()
    peers: dict[tuple[str, str], Peer] = {}

    def peer_of(thing: Owned) -> Peer:
        if (key := session_key(thing)) not in peers:
            peers[key] = Peer(sessions.get(key, thing), sessions.get(key))
        return peers[key]

    for session in sessions.values():
        if session.is_live(now) or (session.ended and now < session.seen + limits.HEARTBEAT):
            peer_of(session)
    for claim in claims:
        peer_of(claim).claims.append(claim)
    for fragment in clone.fragments.unfinished():
        peer_of(fragment).fragments.append(fragment)
    edits: dict[tuple[str, str], list[Edit]] = defaultdict(list)
    for edit in sorted(all_edits, key=lambda edit: -edit.at):
        if edit.state != RELEASED:
            edits[session_key(edit)].append(edit)
    for key, peer in peers.items():
        peer.edits = edits[key]
    ordered = sorted(
        peers.values(),
        key=lambda p: (p.owner.clone != HERE, p.owner.person.lower(), session_key(p.owner)),
    )
    standing = [d for d in clone.directives.all() if now < d.deadline and not d.lifted]
    live = [session for session in sessions.values() if session.is_live(now)]
    conflicts = among_all(live, claims, all_edits, clone.settings, now)
    return Overview(conflicts, ordered, standing, merge_conflicts)
