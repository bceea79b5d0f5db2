"""A source file that several sessions change, with a record of who really did what."""

from dataclasses import dataclass, field
from itertools import count


@dataclass(eq=False)
class Piece:
    """A function, or with no `body` one statement."""

    text: str
    body: list | None = None
    added_by: str = ""
    removed_by: str = ""

    def is_free_for(self, session):
        parts = [self, *(self.body or [])]
        return all({part.added_by, part.removed_by} <= {"", session} for part in parts)


@dataclass
class Source:
    """Every function ends in the same lines, so a diff has many ways to match them."""

    numbers: count = field(default_factory=count)

    def __post_init__(self):
        self.functions = [self._function("") for _ in range(3)]

    def text(self, sessions=None):
        """The committed text with these sessions' changes, or with everyone's."""

        def shows(piece):
            def applied(session):
                return session and (sessions is None or session in sessions)

            return (not piece.added_by or applied(piece.added_by)) and not applied(piece.removed_by)

        return "header\n\n" + "".join(
            f"{function.text} {{\n"
            + "".join(f"  {line.text}\n" for line in filter(shows, function.body))
            + "  return\n}\n\n"
            for function in filter(shows, self.functions)
        )

    def change(self, session, chance):
        """Add, replace or remove something that no other session has changed."""
        open_to = [f for f in self.functions if f.added_by in ("", session) and not f.removed_by]
        is_inner = open_to and chance.random() < 0.5
        pieces = chance.choice(open_to).body if is_inner else self.functions
        free = [piece for piece in pieces if piece.is_free_for(session) and not piece.removed_by]
        place = chance.randint(0, len(pieces))
        while place and pieces[place - 1].removed_by:  # no text shows which side of those it is on
            place -= 1
        if free and chance.random() < 0.4:
            gone = chance.choice(free)
            gone.removed_by, place = session, pieces.index(gone) + 1
            if chance.random() < 0.5:
                return
        pieces.insert(place, self._statement(session) if is_inner else self._function(session))

    def commit(self, session):
        for pieces in (self.functions, *(function.body for function in self.functions)):
            pieces[:] = [piece for piece in pieces if piece.removed_by != session]
            for piece in pieces:
                piece.added_by = "" if piece.added_by == session else piece.added_by

    def _statement(self, session):
        return Piece(f"step {next(self.numbers)} {session}", added_by=session)

    def _function(self, session):
        return Piece(
            f"function {next(self.numbers)} {session}", [self._statement(session)], session
        )


def functions(text):
    """In no order: a text does not show on which side of a removed function a new one is."""
    return sorted(text.split("\n\n"))
