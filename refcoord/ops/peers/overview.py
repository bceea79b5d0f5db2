"""Everyone's sessions at a glance."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from refcoord.rules import limits
from refcoord.rules.model import HERE, RELEASED, Claim, Edit, Fragment, Message, Owned, Session
from refcoord.rules.peers.collisions import Collision, among_all, who
from refcoord.rules.peers.summaries import Summary, summary_of
from refcoord.storage.clone import Clone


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

    @cached_property
    def summary(self) -> Summary | None:
        return summary_of(self.session, self.edits) if self.session else None


@dataclass
class Overview:
    collisions: list[Collision]
    peers: list[Peer]
    directives: list[Message]

    def remedy_sent(self, collision: Collision) -> Message | None:
        """The suggested directive, if anyone has sent it and it still stands."""
        suggested = (who(collision.second), collision.remedy, collision.reason)
        sent = (
            m for m in self.directives if ((m.to_clone, m.to_session), m.kind, m.text) == suggested
        )
        return next(sent, None)


def overview(clone: Clone, now: float) -> Overview:
    sessions = {who(session): session for session in clone.sessions.all()}
    claims, all_edits = clone.claims.newest(-1, now), clone.edits.all()
    peers: dict[tuple[str, str], Peer] = {}

    def peer_of(thing: Owned) -> Peer:
        if (key := who(thing)) not in peers:
            peers[key] = Peer(sessions.get(key, thing), sessions.get(key))
        return peers[key]

    for session in sessions.values():
        if now < session.live_until or (session.ended and now < session.seen + limits.HEARTBEAT):
            peer_of(session)
    for claim in claims:
        peer_of(claim).claims.append(claim)
    for fragment in clone.fragments.unfinished():
        peer_of(fragment).fragments.append(fragment)
    edits: dict[tuple[str, str], list[Edit]] = defaultdict(list)
    for edit in sorted(all_edits, key=lambda edit: -edit.at):
        if edit.state != RELEASED:
            edits[who(edit)].append(edit)
    for key, peer in peers.items():
        peer.edits = edits[key]
    ordered = sorted(
        peers.values(), key=lambda p: (p.owner.clone != HERE, p.owner.person.lower(), who(p.owner))
    )
    standing = [m for m in clone.messages.all() if now < m.deadline and not m.lifted]
    live = [session for session in sessions.values() if now < session.live_until]
    return Overview(among_all(live, claims, all_edits, clone.settings, now), ordered, standing)
