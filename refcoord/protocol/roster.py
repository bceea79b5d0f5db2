"""The roster: which keys count, in OpenSSH's `allowed_signers` format (spec T1-T2)."""

import re
import shlex
from dataclasses import dataclass, field
from datetime import UTC, datetime

from refcoord.core.paths import wildcard_match
from refcoord.protocol.sshsig import NAMESPACE

_OPTIONS = {"cert-authority", "namespaces", "valid-after", "valid-before"}


@dataclass(frozen=True)
class _Grant:
    principals: str
    not_before: float
    not_after: float


@dataclass
class Roster:
    grants: dict[str, list[_Grant]] = field(default_factory=dict)
    bad_lines: list[int] = field(default_factory=list)

    def lists(self, email: str, key: str, now: float) -> bool:
        return any(
            grant.not_before <= now <= grant.not_after and _in_list(grant.principals, email)
            for grant in self.grants.get(key, ())
        )


def roster_line(email: str, key: str) -> str:
    return f'{email} namespaces="{NAMESPACE}" {key}'


def parse_roster(text: str) -> Roster:
    """Read a roster. A line that cannot be read grants nothing and leaves the others standing."""
    roster = Roster()
    # Not `splitlines`: a key could hide behind a separator that reviewers see as a comment.
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if line and not line.startswith("#"):
            try:
                _add_line(roster, line)
            except ValueError:
                roster.bad_lines.append(number)
    return roster


def _add_line(roster: Roster, line: str) -> None:
    parts = re.fullmatch(
        r'("[^"]*"|\S+)\s+(?:(\S+)\s+)??((?:ssh|ecdsa|sk)-\S+)\s+(AAAA[\w+/=]+)(?:\s.*)?', line
    )
    if not parts:
        raise ValueError(line)
    principals, option_text, key_type, key = parts.groups("")
    lexer = shlex.shlex(option_text, posix=True)
    lexer.whitespace = ","
    lexer.whitespace_split = True
    options = {name.lower(): value for name, _, value in (word.partition("=") for word in lexer)}
    if options.keys() - _OPTIONS:
        raise ValueError(line)  # a misspelt limit must not grant without it
    if "cert-authority" in options or not _in_list(options.get("namespaces", "*"), NAMESPACE):
        return
    grant = _Grant(
        principals.strip('"'),
        _moment(options.get("valid-after", "19700101")),
        _moment(options.get("valid-before", "99991231")),
    )
    roster.grants.setdefault(f"{key_type} {key}", []).append(grant)


def _in_list(patterns: str, text: str) -> bool:
    hits = [p for p in patterns.split(",") if wildcard_match(p.removeprefix("!"), text)]
    return bool(hits) and not any(pattern.startswith("!") for pattern in hits)


def _moment(text: str) -> float:
    # Always UTC, so that clones in different time zones agree on who is listed.
    digits = text.upper().removesuffix("Z").ljust(14, "0")
    return datetime.strptime(digits, "%Y%m%d%H%M%S").replace(tzinfo=UTC).timestamp()
