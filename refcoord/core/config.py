"""The settings in `config.toml`, their defaults and their validation."""

import re
import tomllib
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta, field

from refcoord.core import limits
from refcoord.core.errors import RefcoordError, UsageError
from refcoord.core.model import FEATURE_PATTERN
from refcoord.core.paths import is_repository_path
from refcoord.core.text import parse_duration, plain, quoted, span

Pattern = Annotated[str, Meta(min_length=1, max_length=limits.GLOB_CHARS)]
Activity = Annotated[str, Meta(pattern=r"\A[\w.:-]{1,60}\Z")]
_CHOICES = ("overlap", "on_error")


class _Section(msgspec.Struct, forbid_unknown_fields=True):
    pass


class Guard(_Section):
    overlap: Literal["stop-once", "refuse", "note"] = "stop-once"
    on_error: Literal["warn", "refuse"] = "warn"
    remind_agent_at_stop: bool = False
    shared_branches: list[Pattern] = field(
        default_factory=lambda: ["main", "master", "trunk", "develop", "dev", "release/*"]
    )


class Claims(_Section):
    # Written as a duration, kept as seconds.
    max_ttl: str | int = limits.LONGEST_CLAIM
    log: str = ""

    def __post_init__(self) -> None:
        self.log = self.log and _path_pattern(self.log)
        if isinstance(self.max_ttl, str):
            self.max_ttl = parse_duration(self.max_ttl)
        if not 0 < self.max_ttl <= limits.LONGEST_CLAIM:
            raise UsageError(f"max_ttl must be between 1s and {span(limits.LONGEST_CLAIM)}.")


class Paths(_Section):
    inbox: list[Pattern] = []
    exclusive: list[Pattern] = []
    free: list[Pattern] = []

    def __post_init__(self) -> None:
        for patterns in (self.inbox, self.exclusive, self.free):
            patterns[:] = map(_path_pattern, patterns)


class Sync(_Section):
    remote: str = ""
    prefix: str = "refs/coord"
    background: bool = True
    pushes_per_minute: Annotated[float, Meta(ge=0.01, le=6000)] = 4
    poll_seconds: Annotated[float, Meta(ge=1, le=3600)] = limits.VIEW_FRESH

    def __post_init__(self) -> None:
        # We rewrite and delete refs under the prefix, so it must never hold people's branches.
        self.prefix = self.prefix.removesuffix("/*").rstrip("/")
        if not re.fullmatch(r"refs/(heads/)?[a-z0-9-]*coord(-[a-z0-9-]+)?", self.prefix):
            raise UsageError('sync.prefix must look like "refs/coord" or "refs/heads/coord".')


class Peers(_Section):
    feature_pattern: Pattern = FEATURE_PATTERN
    # Written as a table from command to activity, kept as pairs.
    activities: dict[str, Activity] | list[tuple[str, Activity]] = []

    def __post_init__(self) -> None:
        self.activities = [
            (name.lstrip("/").replace("_", "-"), a) for name, a in dict(self.activities).items()
        ]
        try:
            re.compile(self.feature_pattern)
        except re.error as error:
            raise UsageError(f"feature_pattern is not a regular expression: {error}.") from None


class Check(_Section):
    annotate_only: list[Pattern] = []


class Settings(_Section):
    repository: Annotated[str, Meta(pattern=r"\A[0-9A-Za-z-]{0,64}\Z")] = ""
    guard: Guard = field(default_factory=Guard)
    claims: Claims = field(default_factory=Claims)
    paths: Paths = field(default_factory=Paths)
    sync: Sync = field(default_factory=Sync)
    peers: Peers = field(default_factory=Peers)
    check: Check = field(default_factory=Check)


def is_remote_name(remote: str) -> bool:
    return re.fullmatch(r"\w[\w.-]*", remote) is not None


def parse_settings(team: bytes, team_file: str, own: bytes = b"", own_file: str = "") -> Settings:
    """Parse the team's committed settings, and lay this clone's own over them."""
    values = _read(team, team_file)
    remote = _validate(values, team_file).sync.remote
    if remote and not is_remote_name(remote):  # spec T5
        raise RefcoordError(
            f"{team_file}: sync.remote must be the name of a remote, not a URL. "
            "Add the URL with `git remote add`, and put its name here."
        )
    for key, value in _read(own, own_file).items():
        section = values.get(key)
        both_tables = isinstance(section, dict) and isinstance(value, dict)
        values[key] = section | value if both_tables else value
    return _validate(values, own_file)


def _read(content: bytes, file: str) -> dict[str, Any]:
    if len(content) > limits.CONFIG_BYTES:
        raise RefcoordError(f"{file} is over {limits.CONFIG_BYTES >> 20} MiB. Shorten it.")
    try:
        return _lower_keys(tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise RefcoordError(f"{file} is not UTF-8. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise RefcoordError(f"{file} is not valid TOML: {error}. Correct the file.") from None


def _lower_keys(table: dict[str, Any]) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for spelling, value in table.items():
        key = spelling.lower().replace("-", "_")
        if key in lowered:
            raise ValueError(f"{quoted(key)} is set twice")
        if isinstance(value, dict):
            value = _lower_keys(value)
        elif key in _CHOICES and isinstance(value, str):
            value = value.strip().lower()
        lowered[key] = value
    return lowered


def _validate(values: dict[str, Any], file: str) -> Settings:
    try:
        return msgspec.convert(values, Settings)
    except UsageError as error:
        raise RefcoordError(f"{file}: {error}") from None
    except msgspec.ValidationError as error:
        cause = plain(str(error)).replace("`$.", "`").replace("Object contains u", "U")
        raise RefcoordError(f"{file}: {cause}. {_remedy(cause)}") from None


def known_settings() -> dict[str, Any]:
    """Each setting's type, by its dotted name."""
    known: dict[str, Any] = {}
    for name, kind in get_type_hints(Settings).items():
        if issubclass(kind, _Section):
            known |= {f"{name}.{key}": inner for key, inner in get_type_hints(kind).items()}
        else:
            known[name] = kind
    return known


def _remedy(cause: str) -> str:
    from difflib import get_close_matches

    known = known_settings()
    if unknown := re.match(r"Unknown field `(.*?)`", cause):
        places = {
            part: f"`{part}` under [{name.partition('.')[0]}]" if position else f"`{part}`"
            for name in known
            for position, part in enumerate(name.split("."))
        }
        for meant in get_close_matches(unknown[1], places, 1, 0.75):
            return f"Did you mean {places[meant]}?"
    kind = known.get(cause.rpartition(" - at ")[2].strip("`"))
    if get_origin(kind) is Literal:
        return f"Choose from: {', '.join(get_args(kind))}"
    if cause.startswith("Expected `array`"):
        return 'Write it as a list, like ["one", "another"].'
    return "Correct it, or upgrade refcoord if the setting is a newer one."


def _path_pattern(spelling: str) -> str:
    pattern = spelling.strip().replace("\\", "/").removeprefix("./").removeprefix("/")
    if not is_repository_path(pattern.rstrip("/")):
        raise UsageError(f"{quoted(spelling)} must be a path inside the repository.")
    return pattern
