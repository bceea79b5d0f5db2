"""Every state that the server accepted on the claims ref, read from its reflog."""

import json
from dataclasses import dataclass
from functools import cache
from itertools import combinations, pairwise

from dulwich.repo import Repo

from refcoord.protocol import records


@dataclass
class State:
    commit: str
    at: int
    # Each entry has its document's clone and person added. Takeovers and releases by claim id.
    claims: dict
    releases: dict
    takeovers: dict

    @property
    def standing(self):
        return {name: claim for name, claim in self.claims.items() if name not in self.takeovers}


def keep_every_tip(repository):
    with (repository / "config").open("a") as config:
        config.write("[core]\nlogAllRefUpdates = always\n[gc]\nauto = 0\n")


def accepted_states(repository):
    """Raises `BadRecordError` if any record in them is not signed by its own clone."""
    with Repo(repository, bare=True) as repo:

        @cache
        def document(clone, body, signature):
            record = records.Record(repo[body].data, repo[signature].data)
            records.verify(record, records.CLAIMS, clone, "")
            return json.loads(record.body)

        states = []
        for entry in repo.read_reflog(b"refs/coord/claims"):
            files = {e.path.decode(): e.sha for e in repo[repo[entry.new_sha].tree].iteritems()}
            clones = {name.partition(".")[0] for name in files}
            documents = [document(c, files[f"{c}.json"], files[f"{c}.json.sig"]) for c in clones]
            states.append(
                State(
                    entry.new_sha.decode(),
                    entry.timestamp,
                    _entries(documents, "claims", "id"),
                    _entries(documents, "releases", "claim"),
                    _entries(documents, "takeovers", "claim"),
                )
            )
    return states


def _entries(documents, section, key):
    return {
        entry[key]: entry | {"clone": document["clone"], "person": document["signer"]["name"]}
        for document in documents
        for entry in document.get(section, [])
    }


def double_holders(states):
    for state in states:
        live = [claim for claim in state.standing.values() if claim["expires"] > state.at]
        for a, b in combinations(live, 2):
            shorter, longer = sorted([a["text"] + "/", b["text"] + "/"], key=len)
            are_rivals = (a["clone"], a["session"]) != (b["clone"], b["session"])
            if are_rivals and longer.startswith(shorter):
                yield f"{state.commit} holds both {a} and {b}"


def endings(states, members):
    """Each claim that stopped standing, with why. The cause is None if nothing justifies it."""
    by_name = {member.machine.name: member for member in members}
    for before, after in pairwise(states):
        for name in before.standing.keys() - after.standing.keys():
            yield before.claims[name], _cause(before.claims[name], after, by_name)


def _cause(claim, state, members):
    takeover, release = state.takeovers.get(claim["id"]), state.releases.get(claim["id"], {})
    if takeover and takeover.get("reason") in members[takeover["person"]].forces:
        return "forced takeover"
    if (claim["session"], release.get("reason")) in members[claim["person"]].releases:
        return "release"
    # Its holder may have shortened it in the very document that ends it.
    return "expiry" if state.claims.get(claim["id"], claim)["expires"] <= state.at else None
