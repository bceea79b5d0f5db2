"""Turning users' text and times into words that are safe wherever they are shown (spec T4)."""

from __future__ import annotations

from refcoord.core import limits
from refcoord.core.errors import UsageError

_UNITS = {"d": limits.DAY, "h": limits.HOUR, "m": limits.MINUTE, "s": 1}
_ESCAPES = {"\n": r"\n", "\t": r"\t", "'": r"\'", "\\": r"\\"}


def plain(text: str, limit: int = limits.PATH_CHARS) -> str:
    """One line without control or invisible characters, cut to `limit`."""
    if not text.isprintable():
        text = "".join(
            c if c.isprintable() else " " for c in text if c.isprintable() or c.isspace()
        )
    return text if len(text) <= limit else text[: limit - 1] + "…"


def quoted(text: str) -> str:
    """Text in quotation marks that it cannot close."""
    return '"' + plain(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def shell_word(text: str) -> str:
    """Quote text as one shell word, with escapes for what cannot be shown.

    A hook cannot afford to import `shlex`.
    """
    if text and all(c.isalnum() or c in "@%+=:,./-_" for c in text):
        return text
    if text.isprintable():
        return "'" + text.replace("'", "'\\''") + "'"
    return "$'" + "".join(map(_escaped, text)) + "'"


def _escaped(character: str) -> str:
    """Spell a character inside `$'…'`. The bash of macOS knows bytes there, and no code points."""
    if character in _ESCAPES or character.isprintable():
        return _ESCAPES.get(character, character)
    errors = "surrogateescape" if "\udc80" <= character <= "\udcff" else "surrogatepass"
    return "".join(f"\\{byte:03o}" for byte in character.encode(errors=errors))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def span(seconds: float) -> str:
    """A length of time in its largest unit or two, such as `3h 20m`."""
    seconds = max(0, round(seconds))
    if seconds < limits.MINUTE:
        return f"{seconds}s"
    hours, minutes = divmod(round(seconds / limits.MINUTE), 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h")] if days else [(hours, "h"), (minutes, "m")]
    return " ".join(f"{amount}{unit}" for amount, unit in parts if amount)


def parse_duration(text: str) -> int:
    """Parse a duration such as `90s`, `2h`, `1.5 hours` or `1h30m` into seconds."""
    import re

    part = (
        r"(\d{1,9}(?:\.\d+)?)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)"
    )
    spelling = text.strip().lower()
    if re.fullmatch(rf"(?:{part}\s*)+", spelling):
        seconds = sum(float(n) * _UNITS[unit[0]] for n, unit in re.findall(part, spelling))
        if seconds >= 1:
            return round(seconds)
    raise UsageError(f"{quoted(text)} is not a duration. Write it like 90s, 30m, 2h or 1d.")


def session_name(text: str) -> str:
    """The one spelling of a name that someone chose for a session."""
    name = "-".join("".join(c if c.isalnum() or c in "._" else " " for c in text.lower()).split())
    if not 0 < len(name) <= limits.SESSION_CHARS:
        raise UsageError(
            f"{quoted(plain(text, 60))} cannot name a session. "
            f"Use 1 to {limits.SESSION_CHARS} letters, digits or dashes."
        )
    return name


def is_opaque(lines: list[str]) -> bool:
    """Whether the lines stand for a file that is not text.

    Such a file is one line, which begins with a NUL.
    """
    return bool(lines) and lines[0].startswith("\0")


def file_list(paths: list[str], most: int = 10) -> str:
    more = f" and {len(paths) - most} more" if len(paths) > most else ""
    return ", ".join(map(plain, paths[:most])) + more
