"""Getting the commits that a check needs into a CI checkout, which may be shallow or detached."""

import os
import re
from dataclasses import dataclass

from refcoord.core.errors import RefcoordError
from refcoord.core.text import quoted
from refcoord.git.branches import FETCH_OBJECTS
from refcoord.git.history import fork_point
from refcoord.git.run import Git
from refcoord.git.transport import Transport
from refcoord.system.files import read_bytes

_DEEPER = ("--deepen=64", "--deepen=1024", "--unshallow")


@dataclass
class Revisions:
    git: Git
    transport: Transport
    remote: str
    common_dir: str

    def resolve(self, revision: str) -> str:
        """The commit's id. A branch or commit that only the remote has is fetched."""
        commit = self._local(revision) or self._fetched(revision)
        for step in _DEEPER:
            if not commit and self._deepen(step):
                commit = self._local(revision)
        if not commit:
            raise RefcoordError(
                f"cannot check: {quoted(revision)} is not a commit here or on {self.remote}. "
                "Name a branch or a commit, as in --base origin/main."
            )
        return commit

    def connect(self, base: str, head: str) -> None:
        """Fetch until no commit in `base..head` lacks its parents."""
        for step in _DEEPER:
            if not (cut := self._boundary()):
                return
            between = self.git.text("rev-list", head, "--not", base, "--").split()
            if fork_point(self.git, base, head) and not set(cut).intersection(between):
                return
            self._deepen(step)

    def branch_named(self, revision: str) -> str:
        """The branch that a revision stands for, here or on the remote; "" if none."""
        question = ("rev-parse", "--symbolic-full-name", "--verify", "-q", "--end-of-options")
        is_here = self._local(revision) is not None
        ref = self.git.maybe(*question, revision) if is_here else self._remote_ref(revision)
        found = re.fullmatch(rf"refs/(?:heads|remotes/{re.escape(self.remote)})/(.*)", ref or "")
        return found[1] if found else ""

    def _local(self, revision: str) -> str | None:
        return self.git.resolve(revision + "^{commit}")

    def _fetched(self, revision: str) -> str | None:
        commit = revision
        if ref := self._remote_ref(revision):
            listing = self.transport.output("ls-remote", self.remote, ref)
            commit = listing.partition(b"\t")[0].decode()
        if commit and not self._local(commit):
            self.transport.run(*FETCH_OBJECTS, self.remote, commit)
        return self._local(commit) if commit else None

    def _remote_ref(self, revision: str) -> str | None:
        """What the remote would call a revision, unless it is a commit's id."""
        if re.fullmatch(r"[0-9a-f]{40,64}", revision):
            return None
        name = revision.removeprefix("refs/remotes/").removeprefix(f"{self.remote}/")
        return name if name.startswith("refs/") else f"refs/heads/{name}"

    def _deepen(self, step: str) -> bool:
        if cut := self._boundary():
            self.transport.output(*FETCH_OBJECTS, step, self.remote, *cut)
        return bool(cut)

    def _boundary(self) -> list[str]:
        return (read_bytes(os.path.join(self.common_dir, "shallow")) or b"").decode().split()
