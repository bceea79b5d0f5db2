"""The signed documents that clones exchange: their shape, sealing and verification (spec R, S)."""

import re
from dataclasses import dataclass
from hashlib import sha256
from typing import Annotated, Literal

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec import Meta

from refcoord.core import limits
from refcoord.core.paths import GLOB, guess_target, is_repository_path
from refcoord.core.text import plain
from refcoord.protocol import sshsig

VERSION = 1
CLAIMS, PRESENCE = "claims", "presence"

Number = Annotated[int, Meta(ge=0, le=limits.LARGEST_NUMBER)]
CloneId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]
Id = Annotated[str, Meta(pattern=r"\A[0-9a-f]{12}\Z")]
Hash = Annotated[str, Meta(pattern=r"\A[0-9a-f]{0,64}\Z")]
Marks = Annotated[str, Meta(pattern=r"\A[0-9a-f ]{0,200}\Z")]
Word = Annotated[str, Meta(pattern=rf"\A[\w.-]{{0,{limits.SESSION_CHARS}}}\Z")]
Name = Annotated[str, Meta(max_length=limits.NAME_CHARS)]
Reason = Annotated[str, Meta(max_length=limits.REASON_CHARS)]
Words = Annotated[str, Meta(max_length=limits.MESSAGE_CHARS)]
Path = Annotated[str, Meta(min_length=1, max_length=limits.PATH_CHARS)]


class _Entry(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One item of a section. Its fields are named as in `core.model`, to convert to a row."""

    session: Word
    session_kind: Literal["person", "named", "agent"]
    branch: Name = ""

    def __post_init__(self) -> None:
        self.branch = plain(self.branch)


class _TargetEntry(_Entry, kw_only=True):
    kind: Literal["file", "folder", "glob", "feature"]
    text: Path
    reason: Reason = ""
    created: Number

    def __post_init__(self) -> None:
        super().__post_init__()
        self.reason = plain(self.reason)
        _require_target(self.kind, self.text)


class _PathEntry(_Entry, kw_only=True):
    path: Path
    at: Number

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_repository_path(self.path)


class ClaimEntry(_TargetEntry, kw_only=True):
    id: Id
    counter: Number
    renewed: Number
    expires: Number

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.expires - self.renewed <= limits.LONGEST_CLAIM:
            raise ValueError("a claim's lifetime is out of range")


class ReleaseEntry(_TargetEntry, kw_only=True):
    claim: Id
    cause: Word
    commit_id: Hash = ""
    at: Number
    keep_until: Number


class TakeoverEntry(ReleaseEntry, kw_only=True):
    holder: CloneId


class EditEntry(_PathEntry, kw_only=True):
    state: Literal["open", "unmerged", "released"]
    commit_id: Hash = ""
    marks: Marks = ""
    base: Hash = ""
    ranges: Annotated[str, Meta(max_length=limits.RANGES_CHARS)] = ""


class SessionEntry(_Entry, kw_only=True):
    client: Word = ""
    started: Number
    seen: Number
    ended: bool = False
    idle: bool = False
    activity: Annotated[str, Meta(pattern=r"\A[\w.:-]{1,60}\Z")] = "active"
    features: Name = ""
    context: Reason = ""
    status: Reason = ""
    doc: Annotated[str, Meta(max_length=limits.PATH_CHARS)] = ""
    paths: Annotated[str, Meta(max_length=limits.NAMED_PATHS * (limits.PATH_CHARS + 1))] = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        paths = self.paths.split("\n") if self.paths else []
        if len(paths) > limits.NAMED_PATHS:
            raise ValueError("a summary names too many paths")
        for path in filter(None, [*paths, self.doc]):
            _require_target(guess_target(path).kind, path)


class OverlapNoticeEntry(_PathEntry, kw_only=True):
    to_clone: CloneId
    to_session: Word
    cause: Word


class FragmentEntry(_PathEntry, kw_only=True):
    id: Id
    text: Annotated[str, Meta(max_length=limits.FRAGMENT_CHARS)]
    position: Number


class FoldEntry(_Entry, kw_only=True):
    id: Id
    fragment: Id
    round: Number
    state: Literal["queued", "skipped", "reserved", "folded", "landed", "dropped"]
    cause: Reason = ""
    commit_id: Hash = ""
    marks: Marks = ""
    at: Number


class PathTarget(msgspec.Struct):
    kind: Literal["file", "folder", "glob"]
    text: Path

    def __post_init__(self) -> None:
        _require_target(self.kind, self.text)


class DirectiveEntry(_Entry, kw_only=True):
    id: Id
    to_clone: Annotated[str, Meta(pattern=r"\A([0-9a-f]{32}|\*)\Z")]
    to_session: Word = ""
    to_email: Name = ""
    kind: Literal["stop", "redirect", "priority", "status", "info"]
    text: Words = ""
    targets: Annotated[list[PathTarget], Meta(max_length=limits.NAMED_PATHS)] = []
    feature: Name = ""
    at: Number
    expires: Number
    lifted: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.expires - self.at <= limits.MESSAGE_KEPT:
            raise ValueError("a message's lifetime is out of range")


class ReceiptEntry(_Entry, kw_only=True):
    message: Id
    at: Number
    delivered: Number = 0
    lifted: bool = False
    report: Words = ""
    reply: Words = ""


class Signer(msgspec.Struct):
    name: Name
    email: Name
    key: Name

    def __post_init__(self) -> None:
        self.name, self.email = plain(self.name), plain(self.email)


class Document(msgspec.Struct, kw_only=True, omit_defaults=True, tag_field="kind"):
    version: int
    repository: Name
    clone: CloneId
    signer: Signer
    sequence: Number
    issued: Number
    edits: Annotated[list[EditEntry], Meta(max_length=limits.EDITS_PER_CLONE)] = []

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class ClaimsDocument(Document, kw_only=True, tag=CLAIMS):
    claims: Annotated[list[ClaimEntry], Meta(max_length=limits.CLAIMS_PER_CLONE)] = []
    releases: Annotated[list[ReleaseEntry], Meta(max_length=limits.RECENT)] = []
    takeovers: Annotated[list[TakeoverEntry], Meta(max_length=limits.CLAIMS_PER_CLONE)] = []
    folds: Annotated[list[FoldEntry], Meta(max_length=limits.FOLDS_PER_CLONE)] = []


class PresenceDocument(Document, kw_only=True, tag=PRESENCE):
    grace: Annotated[int, Meta(ge=0, le=limits.DAY)] = 0
    sessions: Annotated[list[SessionEntry], Meta(max_length=limits.RECENT)] = []
    encounters: Annotated[list[OverlapNoticeEntry], Meta(max_length=limits.RECENT)] = []
    fragments: Annotated[list[FragmentEntry], Meta(max_length=limits.FRAGMENTS_PER_CLONE)] = []
    messages: Annotated[list[DirectiveEntry], Meta(max_length=limits.RECENT)] = []
    receipts: Annotated[list[ReceiptEntry], Meta(max_length=limits.RECEIPTS_PER_CLONE)] = []


AnyDocument = ClaimsDocument | PresenceDocument


class _Versioned(msgspec.Struct):
    version: int


@dataclass(frozen=True)
class Record:
    """A document as it is stored and signed."""

    body: bytes
    signature: bytes


class BadRecordError(Exception):
    """A record that must be skipped. `code` is its stable name in the spec."""

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(f"{code}: {plain(detail, 120)}" if detail else code)
        self.code = code


NEWER_VERSION, POSTPONED = "newer-version", "postponed"
KEY_PREFIX_CHARS = 20


def is_clone_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{32}", text))


def collide(ref: str, other: str) -> bool:
    """Whether one is named like a folder of the other, so that git cannot hold both (spec R1)."""
    return ref.startswith(other + "/") or other.startswith(ref + "/")


def key_prefix(key: str) -> str:
    """How the id of every clone that signs with this key begins (spec S4)."""
    return sha256(key.encode()).hexdigest()[:KEY_PREFIX_CHARS]


def seal(document: Document, key: Ed25519PrivateKey) -> Record:
    body = msgspec.json.encode(document) + b"\n"
    return Record(body, sshsig.sign(key, body))


def decode(body: bytes) -> AnyDocument:
    try:
        version = msgspec.json.decode(body, type=_Versioned).version
        if version != VERSION:
            raise BadRecordError(NEWER_VERSION if version > VERSION else "malformed")
        document: AnyDocument = msgspec.json.decode(body, type=AnyDocument)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadRecordError("malformed", str(error)) from None
    return document


def require_sizes(body: int, signature: int) -> None:
    if body > limits.RECORD_BYTES or signature > limits.SIGNATURE_BYTES:
        raise BadRecordError("too-large")


def verify(record: Record, kind: str, clone: str, repository: str) -> AnyDocument:
    """The document, if it is what its place says it is (spec S5). "" accepts any repository."""
    require_sizes(len(record.body), len(record.signature))
    key = sshsig.signer_of(record.body, record.signature)
    if key is None:
        raise BadRecordError("bad-signature")
    if not clone.startswith(key_prefix(key)):
        raise BadRecordError("wrong-key")
    document = decode(record.body)
    if (document.kind, document.clone, document.signer.key) != (kind, clone, key):
        raise BadRecordError("misplaced")
    if repository and document.repository != repository:
        raise BadRecordError("other-repository")
    return document


def highest_sequence(now: float) -> int:
    """The highest sequence that is accepted now. It rises, to leave room for the next (spec R7)."""
    return limits.SEQUENCE_CEILING + int(now * 1000)


def needed_until(document: AnyDocument, now: float) -> int:
    """When nothing in the document matters any more, by its signer's clock (spec C10)."""
    if document.folds if isinstance(document, ClaimsDocument) else document.fragments:
        return limits.LARGEST_NUMBER  # a fragment never expires, nor the word that it is folded
    if document.issued > now + limits.FAR_FUTURE:
        return 0  # any later time would differ by reader, and they would restore it in turns
    times = [document.issued, *(edit.at + limits.HISTORY_KEPT for edit in document.edits)]
    if isinstance(document, ClaimsDocument):
        times += [claim.expires for claim in document.claims]
        times += [ending.keep_until for ending in (*document.releases, *document.takeovers)]
    else:
        times += [directive.expires for directive in document.messages]
        times += [receipt.at + limits.MESSAGE_KEPT for receipt in document.receipts]
    return min(max(times), document.issued + limits.HISTORY_KEPT) + limits.DEAD_RECORD_KEPT


def _require_repository_path(text: str) -> None:
    if not is_repository_path(text):
        raise ValueError("a path leaves the repository")


def _require_target(kind: str, text: str) -> None:
    _require_repository_path(text)
    if kind == GLOB and len(text) > limits.GLOB_CHARS:
        raise ValueError("a glob is too long")
