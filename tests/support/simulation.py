"""The real protocol code on a remote in memory, with clocks that a test moves."""

import os
import random
from dataclasses import dataclass
from hashlib import sha256

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from refcoord.claims.local import Request, claim_locally
from refcoord.core.errors import RemoteError
from refcoord.core.limits import HOUR
from refcoord.core.model import HERE, NAMED, Actor
from refcoord.core.paths import guess_target
from refcoord.core.policy import blocking_claim
from refcoord.protocol.records import Signer, key_prefix
from refcoord.protocol.roster import parse_roster, roster_line
from refcoord.protocol.sshsig import public_key_line
from refcoord.sync.exchange import Exchange
from refcoord.sync.identity import Identity
from refcoord.view.database import MEMORY, Database
from refcoord.view.records import Ledger
from refcoord.view.view import View

ACTOR = Actor(session="work", kind=NAMED)


def key_of(name):
    return Ed25519PrivateKey.from_private_bytes(sha256(name.encode()).digest())


def identity_of(name):
    key = key_of(name)
    signer = Signer(name, f"{name}@example.com", public_key_line(key.public_key()))
    return Identity(key_prefix(signer.key) + "0" * 12, signer, key)


class Host:
    """The remote: refs to commits, each of which is a table of files."""

    def __init__(self):
        self.now = 1_800_000_000
        self.refs, self.commits = {}, {}
        self.repository, self.roster = "shop", None

    def files(self, ref="claims"):
        return self.commits.get(self.refs.get(ref), {})

    def write(self, files, ref="claims"):
        commit = os.urandom(20).hex()
        self.commits[commit] = {n: c for n, c in (self.files(ref) | files).items() if c is not None}
        self.refs[ref] = commit

    def list_only(self, *peers):
        signers = [peer.identity.signer for peer in peers]
        self.roster = parse_roster("\n".join(roster_line(s.email, s.key) for s in signers))


class Link:
    """One clone's connection to the host."""

    def __init__(self, host):
        self.host, self.seen = host, {}
        self.loses_replies = False

    def fetch(self):
        self.seen = dict(self.host.refs)

    def tips(self):
        return dict(self.seen)

    def listing(self, commit):
        return {name: content.hex() for name, content in self.host.commits[commit].items()}

    def read(self, blob):
        return bytes.fromhex(blob)

    def size(self, blob):
        return len(blob) // 2

    def push(self, changes):
        if any(self.seen.get(ref) != self.host.refs.get(ref) for ref in changes):
            raise RemoteError("stale info")
        for ref, files in changes.items():
            if files is None:
                del self.host.refs[ref]
            else:
                self.host.write(files, ref)
        if self.loses_replies:
            raise RemoteError("the connection was reset")
        self.seen = {r: c for r, c in self.seen.items() if r not in changes}
        self.seen |= {r: c for r, c in self.host.refs.items() if r in changes}


@dataclass
class Trust:
    host: Host
    repository: str = ""
    roster: object = None
    reachable: bool = True

    def refresh(self):
        if not self.reachable:
            raise RemoteError("the default branch cannot be read")
        self.repository, self.roster = self.host.repository, self.host.roster


class Peer:
    """A clone with one session."""

    def __init__(self, host, name, skew=0, db=None):
        self.host, self.skew, self.own_repository = host, skew, "shop"
        self.identity, self.link, self.trust = identity_of(name), Link(host), Trust(host)
        self.open_view(db or Database(MEMORY))
        self.trust.refresh()

    def open_view(self, db):
        self.view, self.ledger = View(db), Ledger(db)
        self.ledger.note_signer(HERE, self.identity.signer, self.now())

    def now(self):
        return self.host.now + self.skew

    def exchange(self):
        parts = (self.view, self.link, self.trust, self.identity, self.own_repository)
        return Exchange(*parts, clock=self.now, sleep=lambda _: None, chance=random.Random(0))

    def sync(self, **options):
        exchange = self.exchange()
        exchange.pull()
        exchange.publish(**options)
        return exchange

    def stake(self, *paths, lifetime=HOUR, **options):
        request = Request(targets=[*map(guess_target, paths)], lifetime=lifetime, **options)
        return claim_locally(self.view, ACTOR, request, self.now())

    def claim(self, *paths, **options):
        """Whether the remote confirmed all of them. Like the command, pushes without a fetch."""
        staked = {claim.id for claim in self.stake(*paths, **options)}
        self.exchange().publish()
        return staked <= {c.id for c in self.view.claims.all_here() if c.confirmed_until}

    def release(self):
        for claim in self.view.claims.of_clone():
            self.view.claims.end(claim, "released", self.now())
        self.exchange().publish()

    def holder(self, path):
        claim = blocking_claim(self.view.claims.covering(path), None, self.now())
        return claim and claim.person

    def notices(self):
        return "\n".join(self.view.sessions.take_notices(ACTOR.session, 9000))
