"""The coordination refs on a remote, reached through the private store."""

import os
import re
import time
from collections.abc import Mapping
from functools import cached_property
from typing import Protocol

from refcoord.core.errors import PushDeniedError, RemoteError
from refcoord.git.config import GitConfig
from refcoord.git.transport import (
    OUR_REMOTE,
    Config,
    GitOutput,
    Transport,
    borrowed_remote,
    under_our_name,
)
from refcoord.protocol.records import collide
from refcoord.sync.push_url import push_route
from refcoord.sync.store import FETCHED, Store, refs_under

# For each ref, its files' new contents. None removes the file, or the whole ref.
Changes = Mapping[str, Mapping[str, bytes | None] | None]

_OVERRIDES: Config = [
    ("core.logAllRefUpdates", "false"),
    ("fetch.fsckObjects", "false"),  # one malformed object must not hide the good records
    ("push.pushOption", ""),
    ("push.negotiate", "false"),
]
_QUOTED_URL = re.compile(r"'\S*[/:]\S*'")
_RACE = re.compile(r"stale info|cannot lock ref|failed to (update ref|lock)|incorrect old value")
_DENIAL = re.compile(
    r"error: 403|declined|den(y|ied)(?! \()|prohibited|forbidden|not (allowed|permitted)"
    r"|read.only|funny ref|unauthori[sz]ed|write access",
    re.IGNORECASE,
)


class Remote(Protocol):
    """All that the protocol needs of a remote. Refs are named without their prefix."""

    def fetch(self) -> None:
        """Bring every coordination ref up to date. Raises `RemoteError`."""

    def tips(self) -> dict[str, str]:
        """Each ref's commit, as of the last fetch or push."""

    def listing(self, commit: str) -> dict[str, str]:
        """Each file's blob. Raises `BadRecordError`."""

    def size(self, blob: str) -> int:
        """The blob's size, known without reading it."""

    def read(self, blob: str) -> bytes:
        """The blob's content. Raises `BadRecordError`."""

    def push(self, changes: Changes) -> None:
        """Change each ref if it is still at its known tip. Raises `RemoteError` unless all were."""


class GitRemote:
    def __init__(
        self, store: Store, transport: Transport, config: GitConfig, remote: str, prefix: str
    ) -> None:
        self._store = store
        self._transport = transport
        self._prefix = prefix
        self._git_dir = f"--git-dir={store.path}"
        self._user_config = config
        self._remote = remote
        self._config = [*borrowed_remote(config, store.config, remote), *_OVERRIDES]
        self.listing, self.size, self.read = store.listing, store.size, store.read
        # Remembered, so that a lease is always on the tip that was read. The store's own refs may
        # still be moved by the git of a process that was killed.
        self._tips = store.tips()
        # The refs whose history must end with their next push, however short it is.
        self.roots_due: set[str] = set()

    @cached_property
    def _push_config(self) -> Config:
        def list_remotes(remotes: Config) -> bytes:
            listing = (self._git_dir, "remote", "--verbose")
            return self._transport.output(*listing, config=[*self._config, *remotes])

        route = push_route(self._user_config, self._remote, list_remotes)
        return [*self._config, *under_our_name(route)]

    def tips(self) -> dict[str, str]:
        return dict(self._tips)

    def list_refs(self) -> bytes:
        """The branches and the coordination refs, in one round trip."""
        listing = (self._git_dir, "ls-remote", "--symref", OUR_REMOTE, "HEAD", "refs/heads/*")
        return self._transport.output(*listing, f"{self._prefix}/*", config=self._config)

    def has_moved(self, listed: bytes) -> bool:
        return refs_under(self._prefix, listed) != self._tips

    def fetch(self) -> None:
        self._transport.output(
            *(self._git_dir, "fetch", "--quiet", "--prune", "--no-tags", "--no-write-fetch-head"),
            *("--no-recurse-submodules", OUR_REMOTE, f"+{self._prefix}/*:{FETCHED}/*"),
            config=self._config,
        )
        self._tips = self._store.tips()

    def push(self, changes: Changes) -> None:
        tips = self.tips()
        # Git cannot hold a ref and a folder of refs under one name (spec R1).
        if obstacles := [tip for tip in tips if any(collide(tip, ref) for ref in changes)]:
            self._push(dict.fromkeys(obstacles), set())
        new_roots = {ref for ref in changes if self._store.is_long(tips.get(ref))}
        new_roots |= self.roots_due & changes.keys()
        try:
            self._push(changes, new_roots)
        except PushDeniedError:
            if not new_roots:
                raise
            self._push(changes, set())  # a host may forbid rewriting its branches (spec R4)

    def _push(self, changes: Changes, new_roots: set[str]) -> None:
        tips = self.tips()
        now = time.time()
        commits = {
            ref: None
            if files is None
            else self._store.commit(tips.get(ref), files, now, chain=ref not in new_roots)
            for ref, files in changes.items()
        }
        reply = self._transport.run(
            *(self._git_dir, "push", "--porcelain", "--no-verify", "--no-signed"),
            *("--no-follow-tags", "--recurse-submodules=no"),
            *(f"--force-with-lease={self._prefix}/{ref}:{tips.get(ref, '')}" for ref in commits),
            OUR_REMOTE,
            # No `+`: it would override the lease.
            *(f"{commit or ''}:{self._prefix}/{ref}" for ref, commit in commits.items()),
            config=self._push_config,
        )
        report = os.fsdecode(reply.out)
        for ref in re.findall(rf"^[ +*=-]\t\S*:{self._prefix}/(\S+)\t", report, re.MULTILINE):
            self._store.set_tip(ref, commit := commits[ref])
            if commit:
                self._tips[ref] = commit
            else:
                self._tips.pop(ref, None)
        if not reply.ok:
            raise _push_failure(reply, report)


def _push_failure(reply: GitOutput, report: str) -> RemoteError:
    rejection = "; ".join(sorted(set(re.findall(r"^!\t\S*\t(.*)", report, re.MULTILINE))))
    said = _QUOTED_URL.sub("", f"{rejection}\n{reply.err}")  # a repository may be named anything
    denied = _DENIAL.search(said) and not _RACE.search(said)
    explanation = re.findall(r"^remote: *(\w.*?)\s*$", reply.err, re.MULTILINE) if rejection else []
    cause = ": ".join([rejection, *explanation[:1]]) or reply.cause
    return (PushDeniedError if denied else RemoteError)(cause)
