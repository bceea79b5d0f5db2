"""Fragments in the view, and what each clone says has become of them."""

from __future__ import annotations

from refcoord.core.fragment_states import FINISHED, decisive
from refcoord.core.model import HERE, Fold, Fragment
from refcoord.core.paths import normalize
from refcoord.view.claims import OWNER
from refcoord.view.database import Database

_OWNED = "clone session session_kind branch"


class Fragments:
    def __init__(self, db: Database) -> None:
        self.db = db

    def all(self, path: str | None = None) -> list[Fragment]:
        """The fragments with their states, in the order in which every clone folds them."""
        which = "fragments.key = ?" if path else "? IS NULL"
        found = self.db.rows(
            Fragment,
            f"""SELECT fragments.*, {OWNER} FROM fragments JOIN clones ON clones.id = clone
            WHERE listed AND {which} ORDER BY position, fragments.id, clone""",
            path and normalize(path),
        )
        # A copied clone lists its original's fragments too. They are one fragment all the same.
        fragments = list({fragment.id: fragment for fragment in reversed(found)}.values())[::-1]
        folds = self.folds() if found else {}
        for fragment in fragments:
            if fold := decisive(folds.get(fragment.id, [])):
                fragment.fold = fold
                fragment.state = fold.state
        return fragments

    def unfinished(self, path: str | None = None) -> list[Fragment]:
        return [fragment for fragment in self.all(path) if fragment.state not in FINISHED]

    def own(self) -> list[Fragment]:
        return self.db.rows(Fragment, "SELECT * FROM fragments WHERE clone = '' ORDER BY position")

    def put(self, fragments: list[Fragment]) -> None:
        for fragment in fragments:
            vars(fragment)["key"] = normalize(fragment.path)
        self.db.put("fragments", f"{_OWNED} id path key text position at", fragments)

    def remove(self, fragment_id: str) -> None:
        self.db.run("DELETE FROM fragments WHERE clone = '' AND id = ?", fragment_id)

    def folds(self) -> dict[str, list[Fold]]:
        query = f"SELECT folds.*, {OWNER} FROM folds JOIN clones ON clones.id = clone WHERE listed"
        folds: dict[str, list[Fold]] = {}
        for fold in self.db.rows(Fold, query):
            folds.setdefault(fold.fragment, []).append(fold)
        return folds

    def own_folds(self) -> list[Fold]:
        return self.db.rows(
            Fold, "SELECT * FROM folds WHERE clone = ? ORDER BY at DESC, fragment", HERE
        )

    def put_folds(self, folds: list[Fold]) -> None:
        self.db.put(
            "folds", f"{_OWNED} id fragment round state cause commit_id marks at confirmed", folds
        )

    def confirm_own_folds(self) -> None:
        self.db.run("UPDATE folds SET confirmed = 1 WHERE clone = '' AND NOT confirmed")

    def remove_fold(self, fragment_id: str) -> None:
        self.db.run("DELETE FROM folds WHERE clone = '' AND fragment = ?", fragment_id)
