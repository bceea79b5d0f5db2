"""Splitting a command's arguments into options and operands, as most Unix tools do."""

from __future__ import annotations


class Arguments:
    __slots__ = ("after_dashes", "operands", "options")

    def __init__(
        self, words: list[str], valued: str = "", *, attached: str = "", in_order: bool = False
    ) -> None:
        """`valued` lists the options that take a value, and `attached` those that may have one
        joined on. With `in_order`, the first operand ends the options.
        """
        self.options: dict[str, list[str]] = {}
        self.operands: list[str] = []
        # None if there is no `--`.
        self.after_dashes: list[str] | None = None
        takers, rest = valued.split(), iter(words)
        for word in rest:
            if word == "--":
                self.after_dashes = list(rest)
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                self._note(name, next(rest, "") if name in takers and not equals else value)
            elif word.startswith("-") and word != "-":
                for position, letter in enumerate(word[1:], start=2):
                    name = "-" + letter
                    if name in takers or name in attached.split():
                        self._note(
                            name, word[position:] or (next(rest, "") if name in takers else "")
                        )
                        break
                    self._note(name, "")
            else:
                self.operands += [word, *rest] if in_order else [word]

    @property
    def all_operands(self) -> list[str]:
        return self.operands + (self.after_dashes or [])

    def has(self, names: str) -> bool:
        return any(name in self.options for name in names.split())

    def values(self, names: str) -> list[str]:
        return [value for name in names.split() for value in self.options.get(name, ())]

    def _note(self, name: str, value: str) -> None:
        self.options.setdefault(name, []).append(value)
