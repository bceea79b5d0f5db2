"""Giving a clone the identity that it publishes under, and a new one when it must (spec S7)."""

from refcoord.errors import RefcoordError
from refcoord.ops.claims.takeovers import takeover_of
from refcoord.rules.model import HERE
from refcoord.rules.protocol import records
from refcoord.storage.clone import ID, Clone
from refcoord.storage.repository.git_config import GitConfig
from refcoord.storage.state.identity import Identity, read_clone_id, signer_for, write_clone_id
from refcoord.storage.state.keys import account_key
from refcoord.storage.system.files import write_atomically
from refcoord.storage.system.locks import FileLock
from refcoord.storage.tables import projection
from refcoord.storage.tables.ledger import Ledger
from refcoord.storage.tables.twins import SIGNS_SINCE


def require_init(clone: Clone) -> None:
    if not clone.publishes:
        raise RefcoordError("this clone only observes others' claims. To take part: refcoord init")


def identify(clone: Clone, config: GitConfig, now: float) -> Identity:
    key = account_key()
    signer, path = signer_for(config, key), clone.tree.state_path(ID)
    with FileLock(path + ".lock", patience=10), clone.db:
        old_id = clone_id = read_clone_id(path)
        if not old_id.startswith(records.key_prefix(signer.key)):
            clone_id = write_clone_id(path, signer)
        if clone.db.get("clone_id", clone_id) != clone_id:
            _disown_old_records(clone, clone_id, key_was_lost=bool(old_id), now=now)
        if clone.db.get("clone_id") != clone_id:
            clone.db.set({"clone_id": clone_id, "read_only": None})
        if clone_id != old_id or clone.db.get(SIGNS_SINCE) is None:
            clone.db.set({SIGNS_SINCE: now if clone_id == old_id else 0})
        Ledger(clone.db).note_signer(HERE, signer, now)
    return Identity(clone_id, signer, key)


def give_up_id(clone: Clone) -> None:
    """Leave the id to its other user. From here on this clone counts as the copy."""
    write_atomically(clone.tree.state_path(ID), b"")


def _disown_old_records(clone: Clone, new_id: str, *, key_was_lost: bool, now: float) -> None:
    """Records under the old id are another clone's from now on.

    A copy leaves the claims to the original. After a lost key they are still this clone's, and it
    takes them over from its former self.
    """
    ledger = Ledger(clone.db)
    published = [claim for claim in clone.claims.of_clone() if claim.confirmed_until]
    clone.db.run("DELETE FROM claims WHERE clone = '' AND confirmed_until")
    clone.db.run("DELETE FROM endings WHERE '' IN (clone, holder)")
    if key_was_lost:
        for claim in published:
            claim.confirmed_until = 0
        clone.claims.put(published)
    for held in ledger.held():
        # Its old presence is left out: the same sessions would stand in their own way.
        if held.kind == records.CLAIMS and (record := ledger.record(held.kind, held.clone)):
            document = records.decode(record.body)
            ledger.note_signer(held.clone, document.signer, now)
            projection.project(clone, document, new_id, now)
    if key_was_lost:
        # All that the old record lists, or a claim released since would stand until it expires.
        former = clone.claims.of_clone(clone.db.get("clone_id"))
        clone.claims.put_endings([takeover_of(c, c, "forced", "new key", now) for c in former])
