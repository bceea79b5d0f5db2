"""What a session is doing, worked out without repeating a word of its prompt (spec A1-A3)."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from refcoord.rules.config import Peers

ACTIVE, IDLE, CLOSING = "active", "idle", "closing"
FEATURE_PATTERN = r"(F|[A-Z][A-Z0-9]{1,9})-[0-9]{1,6}"
MOST_FEATURES = 5

_PLAIN = (
    *("ideate", "discover", "design", "review", "release", "research", "debug", "tdd"),
    *("security", "bootstrap", "adopt", "context", ACTIVE, IDLE, CLOSING),
)
_STEPPED = ("kickstart", "sprint", "evals")
# A step that is typed as an argument is part of the prompt, so only these are repeated.
_KNOWN_STEPS = (
    *("memory", "api", "tool", "regression", "safety"),
    *("plan", "design", "build", "implement", "test", "review", "verify", "close"),
)
_ALIASES = {
    "brainstorm": "ideate",
    "bugfix": "debug",
    "code-review": "review",
    "fix": "debug",
    "hotfix": "debug",
    "init": "bootstrap",
    "security-review": "security",
    "spike": "research",
}
# They have the shape of a feature id, and are none.
_LOOKALIKES = (
    *("AES", "AGPL", "ARM", "BASE", "BSD", "COVID", "CRC", "CVE", "CWE", "ECMA", "ES", "FIX"),
    *("GMT", "GPL", "GPT", "HOTFIX", "HTTP", "IEEE", "IPV", "ISO", "LGPL", "PATCH", "PEP"),
    *("PYTHON", "RELEASE", "RFC", "RSA", "SHA", "SPRINT", "TLS", "UTC", "UTF", "WIP", "X86"),
)
_ID_CHARS = 24


def is_activity(text: str, peers: Peers) -> bool:
    name, colon, step = text.partition(":")
    is_stepped = name in _STEPPED and (not colon or _is_word(step))
    return is_stepped or text in _PLAIN or text in dict(peers.activities).values()


def activity_names(peers: Peers) -> list[str]:
    stepped = (f"{name}:<step>" for name in _STEPPED)
    return list(dict.fromkeys([*_PLAIN, *stepped, *dict(peers.activities).values()]))


def is_phase(activity: str) -> bool:
    return activity not in (ACTIVE, IDLE, CLOSING)


def activity_of_command(command: str, argument: str, peers: Peers) -> str | None:
    """For a slash command or a skill. None if it says nothing about the phase."""
    mapped, name = dict(peers.activities), command.lower()
    # A plugin's commands carry its name in front.
    for candidate in (name, name.partition(":")[2]):
        family, _, step = candidate.replace("-", ":", 1).partition(":")
        step = step or (argument.lower() if argument.lower() in _KNOWN_STEPS else "")
        if known := mapped.get(candidate.replace("_", "-")) or _ALIASES.get(candidate):
            return known
        if candidate in _PLAIN:
            return candidate if is_phase(candidate) else None
        if family in _STEPPED:
            return f"{family}:{step}" if _is_word(step) else family
    return None


def activity_of_prompt(prompt: str, peers: Peers) -> str | None:
    """Codex names a skill with `$` where the others use `/`."""
    command, argument, *_ = [*prompt[:200].split(), "", ""]
    return (
        activity_of_command(command[1:], argument, peers)
        if command.startswith(("/", "$"))
        else None
    )


def activity_of_branch(branch: str, peers: Peers) -> str:
    folder, slash, _ = branch.partition("/")
    return (slash and activity_of_command(folder, "", peers)) or ACTIVE


def features_in_prompt(prompt: str, peers: Peers) -> list[str]:
    """Whole words only, so that no piece of a key or token is taken for an id."""
    words = _words(prompt[:20_000], joiners="-_#")
    return _features((form for word in words for form in (word, word.lstrip("#"))), peers)


def features_in_name(name: str, peers: Peers) -> list[str]:
    """In a branch's name, where an id is usually followed by more words.

    Trackers write ids there in lower case, and put them first: `ada/eng-12-login`.
    """
    candidates = []
    for part in name.split("/"):
        words = _words(part, joiners="")
        pairs = ["-".join(words[i : i + 2]) for i in range(len(words))]
        candidates += [*pairs, *words, *(pair.upper() for pair in pairs[:1])]
    return _features(candidates, peers)


def feature_word(text: str) -> str:
    """An id that was given by hand, as a summary lists it."""
    return "-".join(text.split())


def _words(text: str, joiners: str) -> list[str]:
    return "".join(c if c.isalnum() or c in joiners else " " for c in text).split()


def _features(words: Iterable[str], peers: Peers) -> list[str]:
    # Whatever the team's pattern, only a short word with a digit in it can leave the machine.
    candidates = [word for word in words if len(word) <= _ID_CHARS and any(map(str.isdigit, word))]
    if peers.feature_pattern == FEATURE_PATTERN:
        candidates = [word for word in candidates if _may_be_id(word)]
    if not candidates:
        return []
    import re

    found = [word for word in candidates if re.fullmatch(peers.feature_pattern, word)]
    return list({word.lower(): word for word in found}.values())[:MOST_FEATURES]


def _may_be_id(word: str) -> bool:
    """Dates and the like end here, which spares most prompts the import of `re`."""
    return "-" in word and word.isupper() and word.partition("-")[0] not in _LOOKALIKES


def _is_word(text: str) -> bool:
    return len(text) <= _ID_CHARS and text.replace("-", "").isalnum()
