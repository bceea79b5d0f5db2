"""A source file that several authors change, with a record of who really did what."""

from dataclasses import dataclass
from itertools import count


@dataclass(eq=False)
class Change:
    """It is planned at first, and shows in the working text only while `is_made`."""

    author: str
    is_made: bool = False
    is_committed: bool = False


@dataclass(eq=False)
class Piece:
    """A function, or with no `body` one statement."""

    text: str
    added: Change
    body: list | None = None
    removed: Change | None = None

    def is_open_to(self, author):
        is_own = self.added.author == author and self.added.is_made
        return not self.removed and (self.added.is_committed or is_own)


class Source:
    """Every function ends in the same lines, so a diff has many ways to match them."""

    def __init__(self):
        self._numbers = count()
        self.changes = []
        first = Change("first", is_made=True, is_committed=True)
        self._functions = [self._function(first) for _ in range(4)]

    def text(self, *planned):
        """The working text, or what it will be once these changes are made."""
        return self._text(lambda change: change.is_made or change in planned)

    def committed_with(self, author):
        return self._text(lambda change: change.is_committed or change in self.work_of(author))

    def work_of(self, *authors):
        """The uncommitted changes in the working text: these authors', or everyone's."""
        made = [change for change in self.changes if change.is_made and not change.is_committed]
        return [change for change in made if not authors or change.author in authors]

    def commit(self, *authors):
        for change in self.work_of(*authors):
            change.is_committed = True

    def plan(self, author, chance):
        """Plan to add, replace or remove something that nobody else is changing."""
        change = Change(author)
        self.changes.append(change)
        functions = [function for function in self._functions if function.is_open_to(author)]
        is_inner = functions and chance.random() < 0.5
        pieces = chance.choice(functions).body if is_inner else self._functions
        free = [piece for piece in pieces if _is_removable(piece, author)]
        place = chance.randint(0, len(pieces))
        if free and chance.random() < 0.4:
            gone = chance.choice(free)
            gone.removed = change
            place = pieces.index(gone) + 1
            if chance.random() < 0.5:
                return change
        pieces.insert(place, self._statement(change) if is_inner else self._function(change))
        return change

    def _text(self, applies):
        def shows(piece):
            return applies(piece.added) and not (piece.removed and applies(piece.removed))

        return "header\n\n" + "".join(
            f"{function.text} {{\n"
            + "".join(f"  {line.text}\n" for line in filter(shows, function.body))
            + "  return\n}\n\n"
            for function in filter(shows, self._functions)
        )

    def _statement(self, change):
        return Piece(f"step {next(self._numbers)} {change.author};", change)

    def _function(self, change):
        name = f"function {next(self._numbers)} {change.author}"
        return Piece(name, change, [self._statement(change)])


def _is_removable(piece, author):
    return piece.is_open_to(author) and all(
        line.is_open_to(author) or (line.removed and line.removed.is_committed)
        for line in piece.body or []
    )


def functions(text):
    """Parse a text, in no order: it does not show on which side of a removed piece a new one is."""
    blocks = (block.split("\n") for block in text.split("\n\n"))
    return sorted([lines[0], *sorted(lines[1:-2]), *lines[1:][-2:]] for lines in blocks)
