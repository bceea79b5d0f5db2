"""What a session is doing, worked out without repeating a word of its prompt (spec A1-A3)."""

from __future__ import annotations

from refcoord.core.model import FEATURE_PATTERN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from refcoord.core.config import Peers

ACTIVE, IDLE, CLOSING = "active", "idle", "closing"
MOST_FEATURES = 5

_PLAIN = (
    *("ideate", "discover", "design", "review", "release", "research", "debug", "tdd"),
    *("security", "bootstrap", "adopt", "context", ACTIVE, IDLE, CLOSING),
)
_STEPPED = ("kickstart", "sprint", "evals")
# A step that is typed is part of the prompt, so only these are repeated.
_KNOWN_STEPS = (
    *("memory", "api", "tool", "regression", "safety"),
    *("plan", "design", "build", "implement", "test", "review", "verify", "close"),
    "vision",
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
_JOINERS = "-_#"
_PUNCTUATION = ".,;:!?()[]{}<>\"'`*\u2018\u2019\u201c\u201d\u00ab\u00bb\u2026"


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
    """The activity that a slash command or a skill stands for, if it tells the phase."""
    mapped = dict(peers.activities)
    name = command.lower()
    # A plugin's commands carry its name in front.
    for candidate in (name, name.partition(":")[2]):
        family, _, step = candidate.replace("-", ":", 1).partition(":")
        step = step or argument.lower()
        if known := mapped.get(candidate.replace("_", "-")) or _ALIASES.get(candidate):
            return known
        if candidate in _PLAIN:
            return candidate if is_phase(candidate) else None
        if family in _STEPPED:
            return f"{family}:{step}" if step in _KNOWN_STEPS else family
    return None


def without_unknown_step(activity: str, peers: Peers) -> str:
    family, _, step = activity.partition(":")
    is_known = step in _KNOWN_STEPS or activity in dict(peers.activities).values()
    return activity if is_known else family


def activity_of_prompt(prompt: str, peers: Peers) -> str | None:
    """The activity of the command or skill that a prompt starts with, if any.

    Codex names a skill with `$` where the others use `/`.
    """
    command, argument, *_ = [*prompt[:200].split(), "", ""]
    return (
        activity_of_command(command[1:], argument, peers)
        if command.startswith(("/", "$"))
        else None
    )


def activity_of_branch(branch: str, peers: Peers) -> str:
    folder, slash, _ = branch.partition("/")
    return (slash and activity_of_command(folder, "", peers)) or ACTIVE


def features_in_prompt(prompt: str, peers: Peers, prefixes: Collection[str]) -> list[str]:
    """The ids that stand as words of their own, and are of a kind that the team uses.

    A password or a patient's number can have the shape of an id.
    """
    stripped = (word.strip(_PUNCTUATION) for word in prompt[:20_000].split())
    words = _forms(
        word for word in stripped if len(word) <= _ID_CHARS and _words(word, _JOINERS) == [word]
    )
    if peers.feature_pattern == FEATURE_PATTERN:
        words = [word for word in words if _prefix(word) == "F" or _prefix(word) in prefixes]
    return _features(words, peers.feature_pattern)[:MOST_FEATURES]


def features_in_text(text: str, peers: Peers) -> list[str]:
    """The feature ids in text that someone chose to publish."""
    return _features(_forms(_words(text, _JOINERS)), peers.feature_pattern)[:MOST_FEATURES]


def prefixes_in(branches: list[str], subjects: list[str]) -> list[str]:
    """The prefixes of the ids in these branch names and commit subjects."""
    words = _words(" ".join(subjects), joiners="-")
    words += [word for branch in branches for word in _candidates_in_name(branch)]
    return sorted(set(map(_prefix, _features(words, FEATURE_PATTERN))))


def features_in_name(name: str, peers: Peers) -> list[str]:
    return _features(_candidates_in_name(name), peers.feature_pattern)[:MOST_FEATURES]


def _candidates_in_name(name: str) -> list[str]:
    """The words of a branch's name that could be feature ids.

    An id is usually followed by more words. Trackers write ids there in lower case, and put them
    first: `ada/eng-12-login`.
    """
    candidates = []
    for part in name.split("/"):
        words = _words(part, joiners="")
        pairs = ["-".join(words[i : i + 2]) for i in range(len(words))]
        candidates += [*pairs, *words, *(pair.upper() for pair in pairs[:1])]
    return candidates


def feature_word(text: str) -> str:
    """An id that was given by hand, as a summary lists it."""
    return "-".join(text.split())


def _words(text: str, joiners: str) -> list[str]:
    return "".join(c if c.isalnum() or c in joiners else " " for c in text).split()


def _forms(words: Iterable[str]) -> list[str]:
    return [form for word in words for form in (word, word.lstrip("#"))]


def _prefix(word: str) -> str:
    return word.partition("-")[0]


def _features(words: Iterable[str], pattern: str) -> list[str]:
    # Whatever the team's pattern, only a short word with a digit in it can leave the machine.
    candidates = [word for word in words if len(word) <= _ID_CHARS and any(map(str.isdigit, word))]
    if pattern == FEATURE_PATTERN:
        candidates = [word for word in candidates if _may_be_id(word)]
    if not candidates:
        return []
    import re

    found = [word for word in candidates if re.fullmatch(pattern, word)]
    return list({word.lower(): word for word in found}.values())


def _may_be_id(word: str) -> bool:
    """Whether a word could fit the default feature pattern.

    Dates and the like end here, which spares most prompts the import of `re`.
    """
    return "-" in word and word.isupper() and _prefix(word) not in _LOOKALIKES


def _is_word(text: str) -> bool:
    return len(text) <= _ID_CHARS and text.replace("-", "").isalnum()
