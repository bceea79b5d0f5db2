"""Many clones' signed records, put on a remote without running the clones."""

import os

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from refcoord.protocol import records, sshsig
from refcoord.sync.store import Store


def _one_note(number):
    return [f"notes/{number}.md"], {}


def publish_crowd(world, repository, targets_by_clone, now, work_of=_one_note):
    """Each clone gets a live session that claims its list of (kind, text).

    `work_of` turns a clone's number into the files that it edits and the fields of its summary.
    """
    store, now = Store(str(world.remote), "sha1"), int(now)
    session = {"session": "worker", "session_kind": "agent", "branch": "work"}
    claim_files, refs = {}, {}
    for number, targets in enumerate(targets_by_clone):
        key = Ed25519PrivateKey.generate()
        line = sshsig.public_key_line(key.public_key())
        header = {
            "version": records.VERSION,
            "repository": repository,
            "clone": records.key_prefix(line) + os.urandom(6).hex(),
            "signer": records.Signer(f"Peer {number}", f"peer{number}@example.com", line),
            "sequence": 1,
            "issued": now,
        }
        times = {"created": now, "renewed": now, "expires": now + 6 * 3600}
        claims = [
            records.ClaimEntry(
                **session, **times, id=os.urandom(6).hex(), kind=kind, text=text, counter=counter
            )
            for counter, (kind, text) in enumerate(targets, start=1)
        ]
        edited, summary = work_of(number)
        presence = records.PresenceDocument(
            **header,
            sessions=[
                records.SessionEntry(**session, **summary, client="claude", started=now, seen=now)
            ],
            edits=[
                records.EditEntry(**session, path=path, state="open", at=now) for path in edited
            ],
        )
        claim_files |= _files(records.ClaimsDocument(**header, claims=claims), key)
        refs[f"presence/{header['clone']}"] = store.commit(
            None, _files(presence, key), now, chain=False
        )
    refs["claims"] = store.commit(None, claim_files, now, chain=False)
    store.close()
    updates = "".join(f"update refs/coord/{ref} {commit}\n" for ref, commit in refs.items())
    world.server().git("update-ref", "--stdin", stdin=updates)


def _files(document, key):
    record = records.seal(document, key)
    return {f"{document.clone}.json": record.body, f"{document.clone}.json.sig": record.signature}
