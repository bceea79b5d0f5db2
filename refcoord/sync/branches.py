"""Following the remote's default branch and its recently pushed branches (spec M10)."""

import json
import os
import re
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial

from refcoord.clone.clone import Clone
from refcoord.conflicts.scene import Scene
from refcoord.conflicts.survey import code_branches, is_shared
from refcoord.conflicts.tips import Tips, pushed_tips, read_tips, remember_listing
from refcoord.core import limits
from refcoord.core.errors import RemoteError
from refcoord.core.model import HERE, RELEASED, Edit
from refcoord.core.work import PUSHED
from refcoord.git.blobs import tree_entries
from refcoord.git.branches import listed_default
from refcoord.git.config import GitConfig
from refcoord.git.downloads import Downloader, in_batches, root_trees
from refcoord.git.graph import describe_tips
from refcoord.git.hunks import present_contents
from refcoord.git.transport import NetworkOptions, Transport
from refcoord.lines.versions import content_id
from refcoord.system.files import read_bytes

_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_BRANCH = re.compile(r"^([0-9a-f]+)\trefs/heads/(.+)$", re.MULTILINE)
# With this few unknown tips, dating them first would cost more than it saves.
_FEW_TIPS = 10


@dataclass
class Listing:
    """The remote's branches, and the clone's own refs as they were before it was asked."""

    tips: Tips
    # The output of `ls-remote`, once it has come.
    answer: bytes | None = None


def follow_alone(clone: Clone, network: NetworkOptions) -> None:
    """Follow the remote's branches, with no store, lock or state folder. Raises `RemoteError`."""
    config = GitConfig(clone.git)
    if remote := config.code_remote():
        transport = Transport(clone.tree.root, config, network)
        listing = Listing(read_tips(clone))
        listing.answer = list_branches(transport, remote)
        follow(clone, config, transport, listing, thorough=True)


def list_branches(transport: Transport, remote: str) -> bytes:
    return transport.output("ls-remote", "--symref", remote, "HEAD", "refs/heads/*")


def follow(
    clone: Clone, config: GitConfig, transport: Transport, listing: Listing, *, thorough: bool
) -> None:
    """Download what a listing shows to be new.

    Raises `RemoteError` if a download failed, after keeping what did arrive. If nothing has moved,
    git is not run. `thorough` looks anyway, and tries again what has failed.
    """
    now = time.time()
    tips = listing.tips
    answer = listing.answer or b""
    remote = config.code_remote()
    downloader = Downloader(clone.git, clone.tree.common_dir, config, transport, remote)
    listed = code_branches(clone, {n: tip for tip, n in _BRANCH.findall(os.fsdecode(answer))})
    default = listed_default(answer).name
    edits = [
        edit
        for edit in clone.edits.all()
        if edit.clone != HERE and edit.state != RELEASED and _OBJECT_ID.fullmatch(edit.base)
    ]
    bases = sorted({(edit.base, edit.path if downloader.is_partial else "") for edit in edits})
    facts = (listed, default, tips.fingerprint, _depth(clone), bases, now // limits.HOUR)
    fingerprint = content_id(ascii(facts).encode())
    if fingerprint == clone.state.followed and not thorough:
        return
    if default:
        clone.state.default_branch = default
    follower = _Follower(clone, downloader, now, retry=thorough)
    follower.get_branches(tips, listed, default)
    follower.get_bases({base for base, _ in bases})
    if downloader.is_partial:
        follower.get_contents(edits)
    follower.remember()
    clone.state.followed = fingerprint if follower.is_done else ""
    if follower.failure:
        raise follower.failure


def left_out(clone: Clone) -> list[str]:
    """Say how many recent branches are not compared, and why."""
    notes = []
    if skipped := clone.state.branches_skipped:
        notes.append(
            f"only the newest {limits.BRANCHES_FOLLOWED} branches are compared; "
            f"others left out: {skipped}"
        )
    if _depth(clone) and (apart := clone.state.branches_apart):
        notes.append(
            f"branches that start before this shallow clone's history are not compared: {apart}. "
            "To compare them: git fetch --unshallow"
        )
    return notes


def _depth(clone: Clone) -> str:
    """Name the place where a shallow clone's history ends; "" if it is whole."""
    boundary = read_bytes(os.path.join(clone.tree.common_dir, "shallow"))
    return content_id(boundary) if boundary else ""


@dataclass
class _Absent:
    """What is known of an object that the clone lacks, so that it is not asked for in a loop."""

    # A commit's time.
    at: int | None = None
    # Its history does not meet the clone's within the limit.
    is_apart: bool = False
    failures: int = 0
    retry_at: float = 0


class _Follower:
    def __init__(self, clone: Clone, downloader: Downloader, now: float, *, retry: bool) -> None:
        self._clone = clone
        self._downloader = downloader
        self._now = now
        self._retry = retry
        self._give_up = time.monotonic() + limits.DOWNLOADS_LAST
        # Once a shallow clone is deepened, more branches meet its history.
        self._depth = _depth(clone)
        stored = json.loads(clone.state.not_downloaded or "{}").get(self._depth, {})
        self._earlier = {name: _Absent(*facts) for name, facts in stored.items()}
        self._absent: dict[str, _Absent] = {}
        # Commits that the clone has, the most telling first.
        self._known: list[str] = []
        self.failure: RemoteError | None = None
        self.is_done = True

    def get_branches(self, tips: Tips, listed: dict[str, str], default: str) -> None:
        clone = self._clone
        tracked = tips.tracked(self._downloader.remote)
        before = pushed_tips(clone.state.remote_branches, tracked)
        followed = {w.branch: w.tip for w in clone.branches.all() if w.source == PUSHED}
        moved = [name for name in listed if before.get(name) != listed[name]]
        known = [
            *(where.get(default, "") for where in (listed, before, tracked)),
            *(checkout.head for checkout in tips.checkouts),
            *(before.get(name, "") for name in moved),
            *followed.values(),
            *(tip for tip, _ in tips.refs.values()),
        ]
        here = describe_tips(clone.git, {*filter(None, known), *listed.values(), *before.values()})
        self._known = [commit for commit in dict.fromkeys(known) if commit in here]
        # What has moved since the last listing was pushed lately, so it comes first.
        lacking = {n: listed[n] for n in (*moved, *listed) if listed[n] not in here}
        self._note_absent(lacking.values())

        self._download([tip for name, tip in lacking.items() if name == default])
        self._download([tip for name, tip in lacking.items() if name in followed])
        others = [listed[name] for name in listed if not is_shared(clone, name, default)]
        taken = [here[tip].at for tip in others if tip in here]
        taken += [int(self._now) for tip in lacking.values() if tip not in self._absent]
        new = [tip for name, tip in lacking.items() if name not in followed and name != default]
        shared = [tip for name, tip in lacking.items() if is_shared(clone, name, default)]
        chosen = self._choose([tip for tip in new if tip in self._absent], shared, taken)
        self._download(chosen)

        absent = {name: self._absent[tip] for name, tip in lacking.items() if tip in self._absent}
        # One that is yet to be dated may be recent.
        recent = {name: a for name, a in absent.items() if a.at is None or self._is_recent(a.at)}
        apart = sum(a.is_apart for a in recent.values())
        beyond = sum(not (a.is_apart or a.failures) for a in recent.values())
        # Until a branch's new tip has come, its last one stands in.
        stale = {
            name: before[name]
            for name, a in absent.items()
            if before.get(name) in here and not a.is_apart
            if name in followed or is_shared(clone, name, default)
        }
        with clone.db:
            remember_listing(clone, listed | stale, tracked)
            clone.state.branches_apart = apart
            if beyond != clone.state.branches_left:
                clone.state.branches_left = beyond
                clone.state.surveyed = ""

    def get_bases(self, bases: set[str]) -> None:
        """Get the bases of others' unpushed work that no followed branch has brought."""
        lacking = sorted(bases - describe_tips(self._clone.git, bases).keys()) if bases else []
        self._note_absent(lacking)
        # One by one, because the remote may no longer have some.
        for base in self._bounded(self._due(lacking), limits.BASES_PER_SYNC):
            self._download(self._joining([base]))

    def get_contents(self, edits: list[Edit]) -> None:
        """Get what comparing needs into a partial clone, since hooks never use the network."""
        clone = self._clone
        works = Scene(clone, self._now).works
        commits = {commit for work in works for commit in (work.base, work.tip, work.target_tip)}
        if self._download_contents(root_trees(clone.git, commits | {e.base for e in edits})):
            self._judge_again()
        blobs: list[str] = []
        wanted: dict[str, set[str]] = {}
        for work in clone.branches.all():
            changes = clone.branches.changes_in(work.span) if work.is_pending else []
            blobs += (blob for change in changes for blob in (change.old, change.new))
            wanted.setdefault(work.target_tip, set()).update(change.path for change in changes)
        for edit in edits:
            wanted.setdefault(edit.base, set()).add(edit.path)
        for commit, paths in wanted.items():
            entries = tree_entries(clone.git, commit, sorted(paths)).values()
            blobs += (entry.blob for entry in entries if entry.mode != "160000")
        for gain in {work.gain for work in works if work.tree is not None}:
            blobs += (blob for c in clone.branches.changes_in(gain) for blob in (c.old, c.new))
        if self._download_contents(filter(_OBJECT_ID.fullmatch, blobs)):
            self._judge_again()

    def remember(self) -> None:
        facts = {name: [*vars(absent).values()] for name, absent in self._absent.items()}
        if (text := json.dumps({self._depth: facts})) != self._clone.state.not_downloaded:
            self._clone.state.not_downloaded = text

    def _choose(self, tips: list[str], shared: list[str], taken: list[int]) -> list[str]:
        """The newest of these tips that join the clone's history.

        `taken` has the times of the branches that are here, which count towards the limit.
        """
        undated = [tip for tip in self._due(tips) if self._absent[tip].at is None]
        if len(undated) > _FEW_TIPS:
            for batch in in_batches(self._bounded(undated, limits.BRANCHES_DATED)):
                self._attempt(batch, self._date)
            undated = []
        joining = self._joining(undated)
        dates = {tip: at for tip in self._due(tips) if (at := self._absent[tip].at) is not None}
        recent = {tip: at for tip, at in dates.items() if self._is_recent(at)}
        ranked = sorted([*((at, "") for at in taken), *((at, t) for t, at in recent.items())])
        newest = [tip for _, tip in ranked[::-1][: limits.BRANCHES_FOLLOWED] if tip]
        # A recent branch may come from a shared one that has long been still.
        still = sorted(dates.keys() & shared, key=dates.__getitem__)[-limits.SHARED_FOLLOWED :]
        wanted = list(dict.fromkeys([*still, *newest]))
        joining += self._joining([tip for tip in wanted if tip not in joining])
        return [tip for tip in wanted if tip in joining]

    def _date(self, tips: list[str]) -> None:
        with self._downloader.preview() as preview:
            preview.fetch(tips, 1, self._known)
            for tip, at in preview.dates(tips).items():
                self._absent[tip].at = at

    def _joining(self, tips: list[str]) -> list[str]:
        """Those of these commits that can be fetched without a long history of their own."""
        found: list[str] = []

        def look(batch: list[str]) -> None:
            with self._downloader.preview() as preview:
                preview.fetch(batch, limits.COMMITS_PER_BRANCH + 1, self._known)
                found.extend(preview.joining(batch, self._known))
                for tip, at in preview.dates(batch).items():
                    self._absent[tip].at = at
                    self._absent[tip].is_apart = tip not in found

        for batch in in_batches(self._due(tips)):
            self._attempt(batch, look)
        return found

    def _download(self, tips: list[str]) -> None:
        for batch in in_batches(self._due(tips)):
            if self._attempt(batch, partial(self._downloader.commits, known=self._known)):
                self._note_arrival(batch)
                self._known[1:1] = batch[: limits.SHARED_FOLLOWED]

    def _download_contents(self, objects: Iterable[str]) -> bool:
        wanted = list(dict.fromkeys(objects))
        here = present_contents(self._clone.git, wanted)
        lacking = [name for name in wanted if name not in here]
        self._note_absent(lacking)
        has_any = False
        for batch in in_batches(self._bounded(self._due(lacking), limits.BLOBS_PER_SYNC)):
            if self._attempt(batch, self._downloader.contents):
                self._note_arrival(batch)
                has_any = True
        return has_any

    def _judge_again(self) -> None:
        """Survey anew. A standing that was judged without the contents would otherwise be kept."""
        with self._clone.db:
            works = self._clone.branches.all()
            for work in works:
                if work.is_pending:
                    work.target_tip = ""
            self._clone.branches.replace(works, [])
            self._clone.state.surveyed = ""
        Scene(self._clone, self._now)

    def _attempt(self, objects: list[str], fetch: Callable[[list[str]], None]) -> bool:
        """Fetch, if there is time left. After a failure, these objects wait longer each time."""
        if time.monotonic() > self._give_up:
            self.is_done = False
            return False
        try:
            fetch(objects)
        except RemoteError as error:
            self.failure = self.failure or error
            self.is_done = False
            for absent in map(self._absent.__getitem__, objects):
                pause = limits.DOWNLOAD_PAUSE * 2 ** min(absent.failures, 20)
                absent.failures += 1
                absent.retry_at = self._now + min(pause, limits.DAY)
            return False
        return True

    def _due(self, objects: Collection[str]) -> list[str]:
        """Those still absent that are worth asking for now."""
        due = []
        for name in dict.fromkeys(objects):
            absent = self._absent.get(name)
            if absent and 0 < absent.retry_at - self._now <= limits.DAY:
                self.is_done = False
            elif absent and not absent.is_apart:
                due.append(name)
        return due

    def _bounded(self, objects: list[str], most: int) -> list[str]:
        if len(objects) > most:
            self.is_done = False
        return objects[:most]

    def _note_absent(self, objects: Iterable[str]) -> None:
        for name in objects:
            if name not in self._absent:
                self._absent[name] = self._earlier.get(name) or _Absent()
                if self._retry:
                    self._absent[name].retry_at = 0

    def _note_arrival(self, objects: list[str]) -> None:
        for name in objects:
            del self._absent[name]
        self._clone.state.downloads += 1

    def _is_recent(self, at: int | None) -> bool:
        return at is not None and self._now < at + limits.HISTORY_KEPT
