"""Claims in the view, and how they ended."""

from __future__ import annotations

from refcoord.core import limits
from refcoord.core.model import HERE, Actor, Claim, Ending, Struct, Target
from refcoord.core.paths import (
    LAST_CHARACTER,
    covers,
    file_target,
    fixed_run,
    index_key,
    normalize,
    sole_path,
)
from refcoord.view.database import Database, placeholders
from refcoord.view.state import State

OWNER = "clones.person, clones.email, clones.new_key"

_CLAIM_COLUMNS = """clone session session_kind branch id kind text key run reason counter
    created renewed expires deadline confirmed_until forces automatic tree"""
_ENDING_COLUMNS = """clone session session_kind branch claim takeover holder kind text cause reason
    commit_id created at keep_until published"""

# A claim stands until a takeover by a listed key names it (spec C3).
_STANDING = f"""
    SELECT claims.*, {OWNER},
        (SELECT ended FROM sessions WHERE clone = claims.clone AND session = claims.session)
            AS holder_ended
    FROM claims CROSS JOIN clones ON clones.id = claims.clone
    WHERE clones.listed = ? AND NOT EXISTS (
        SELECT 1 FROM endings CROSS JOIN clones AS takers ON takers.id = endings.clone
        WHERE holder = claims.clone AND claim = claims.id AND takeover AND takers.listed
    ) AND """
_ENDINGS = f"""
    SELECT endings.*, {OWNER} FROM endings JOIN clones ON clones.id = endings.clone
    WHERE clones.listed AND """
# All globs that start with a wildcard share one key. Their fixed text rules most of them out.
_MAY_MATCH = "coalesce(instr(?, claims.run), 1)"


class Claims(Struct):
    db: Database

    def covering(self, path: str) -> list[Claim]:
        """The standing claims on a file, found through the index without a scan."""
        keys = _starts_of(index_key(file_target(path)))
        above = f"claims.key IN ({placeholders(keys)}) AND {_MAY_MATCH}"
        found = self._standing(above, *keys, normalize(path))
        return [claim for claim in found if covers(claim.target, path)]

    def overlapping(self, target: Target, *, listed: bool = True) -> list[Claim]:
        return self._overlapping(target, "1", listed)

    def overlapping_elsewhere(self, target: Target) -> list[Claim]:
        """Other clones' standing claims that overlap the target."""
        return self._overlapping(target, "claims.clone != ''", listed=True)

    def all(self) -> list[Claim]:
        return self._standing("1 ORDER BY claims.key, counter")

    def of_clone(self, clone: str = HERE) -> list[Claim]:
        """Everything that a clone lists, whether or not it still stands."""
        return self.db.rows(
            Claim, "SELECT * FROM claims WHERE clone = ? ORDER BY counter, key, id", clone
        )

    def all_here(self) -> list[Claim]:
        return self.standing_of(HERE)

    def standing_of(self, clone: str) -> list[Claim]:
        return self._standing("claims.clone = ? ORDER BY claims.key", clone)

    def of_session(self, session: str) -> list[Claim]:
        return self._standing(
            "claims.clone = '' AND claims.session = ? ORDER BY claims.key", session
        )

    def held_by(self, actor: Actor) -> list[Claim]:
        names = dict.fromkeys(filter(None, [actor.session, actor.worktree_session]))
        return [claim for name in names for claim in self.of_session(name)]

    def newest(self, most: int, now: float, *, within: str = "") -> list[Claim]:
        """The latest live claims, of all or of those whose key starts with `within`."""
        live = "deadline > ? ORDER BY counter DESC LIMIT ?"
        if not within:
            return self._standing(live, now, most)
        keys = (within, within + LAST_CHARACTER)
        return self._standing(f"claims.key BETWEEN ? AND ? AND {live}", *keys, now, most)

    def last_made(self, most: int) -> list[Claim]:
        return self._standing("1 ORDER BY created DESC, claims.key, counter LIMIT ?", most)

    def one_of_each_session(self) -> list[Claim]:
        return self._standing("1 GROUP BY claims.clone, claims.session")

    def count_live(self, now: float) -> int:
        return int(self.db.value(f"SELECT count(*) FROM ({_STANDING} deadline > ?)", True, now))

    def count_own(self) -> int:
        return int(self.db.value("SELECT count(*) FROM claims WHERE clone = ''"))

    def next_counter(self) -> int:
        state = State(self.db)
        own = state.counter
        query = "SELECT max(counter) FROM claims WHERE counter <= ?"
        counter: int = max(self.db.value(query, own + limits.COUNTER_LEAP) or 0, own) + 1
        state.counter = counter
        return counter

    def put(self, claims: list[Claim]) -> None:
        for claim in claims:
            target = claim.target
            vars(claim).update(key=index_key(target), run=fixed_run(target))
        self.db.put("claims", _CLAIM_COLUMNS, claims)

    def renew(self, claim: Claim, lifetime: int, now: float) -> None:
        claim.renewed = int(now)
        claim.deadline = claim.expires = claim.renewed + lifetime
        self.put([claim])

    def end(self, claim: Claim, cause: str, now: float, **details: str) -> None:
        """End one of this clone's claims. `details` override what the release says."""
        self.db.run("DELETE FROM claims WHERE clone = '' AND id = ?", claim.id)
        release = Ending(
            session=claim.session,
            session_kind=claim.session_kind,
            branch=claim.branch,
            claim=claim.id,
            kind=claim.kind,
            text=claim.text,
            cause=cause,
            created=claim.created,
            at=int(now),
            keep_until=int(now) + limits.HISTORY_KEPT,
            published=bool(claim.confirmed_until),
        )
        vars(release).update(details)
        self.put_endings([release])

    def confirm_own(self) -> None:
        self.db.run("UPDATE claims SET confirmed_until = expires WHERE clone = ''")

    def unconfirm_own(self) -> None:
        self.db.run("UPDATE claims SET confirmed_until = 0 WHERE clone = '' AND confirmed_until")

    def disown_published(self) -> None:
        """Remove this clone's confirmed claims, and every ending by it or of its claims."""
        self.db.run("DELETE FROM claims WHERE clone = '' AND confirmed_until")
        self.db.run("DELETE FROM endings WHERE '' IN (clone, holder)")

    def put_endings(self, endings: list[Ending]) -> None:
        self.db.put("endings", _ENDING_COLUMNS, endings)

    def endings(self) -> list[Ending]:
        return self.db.rows(Ending, _ENDINGS + "published ORDER BY at DESC")

    def own_endings(self) -> list[Ending]:
        return self.db.rows(Ending, _ENDINGS + "endings.clone = '' ORDER BY at DESC, claim")

    def takeovers_of_own(self) -> dict[str, Ending]:
        found = self.db.rows(Ending, _ENDINGS + "holder = '' AND takeover")
        return {takeover.claim: takeover for takeover in found}

    def is_listed_by(self, clone: str, claim_id: str) -> bool:
        query = "SELECT 1 FROM claims WHERE clone = ? AND id = ?"
        return bool(self.db.value(query, clone, claim_id))

    def _overlapping(self, target: Target, condition: str, listed: bool) -> list[Claim]:
        from refcoord.core.overlap import overlap

        *keys, key = _starts_of(index_key(target))
        above = f"{condition} AND claims.key IN ({placeholders(keys)}) AND {_MAY_MATCH}"
        beneath = f"{condition} AND claims.key BETWEEN ? AND ?"
        found = self._standing(above, *keys, sole_path(target), listed=listed)
        found += self._standing(beneath, key, key + LAST_CHARACTER, listed=listed)
        return [claim for claim in found if overlap(claim.target, target)]

    def _standing(self, condition: str, *values: object, listed: bool = True) -> list[Claim]:
        return self.db.rows(Claim, _STANDING + condition, listed, *values)


def _starts_of(key: str) -> list[str]:
    return [key[:length] for length in range(len(key) + 1)]
