"""Getting a remote's objects by id, with no change to the user's refs, config or history."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryDirectory

from refcoord.git import graph
from refcoord.git.branches import FETCH_OBJECTS, negotiation_tips
from refcoord.git.config import GitConfig
from refcoord.git.run import Git
from refcoord.git.transport import OUR_REMOTE, Config, Transport, borrowed_remote

# What fits on a command line of Windows, beside the negotiation tips.
IDS_PER_FETCH = 250


@dataclass
class Preview:
    """A scratch repository that receives commits without their files, to choose among them."""

    _git: Git
    _user: Git
    _transport: Transport
    _config: Config

    def fetch(self, tips: list[str], depth: int, known: list[str]) -> None:
        self._transport.output(
            *(f"--git-dir={self._git.folder}", *FETCH_OBJECTS, "--filter=tree:0"),
            *(f"--depth={depth}", *negotiation_tips(known), OUR_REMOTE, *tips),
            config=self._config,
        )

    def dates(self, tips: Iterable[str]) -> dict[str, int]:
        return {tip: last.at for tip, last in graph.describe_tips(self._git, tips).items()}

    def joining(self, tips: list[str], known: list[str]) -> list[str]:
        """The tips whose every line of history meets the clone's, within what was fetched."""
        parents = graph.commits_beyond(self._git, tips, known)
        present = graph.describe_tips(self._user, parents)
        joined: dict[str, bool] = {}
        for commit, older in reversed(parents.items()):
            is_joined = bool(older) and all(joined.get(parent, True) for parent in older)
            joined[commit] = is_joined or commit in present
        return [tip for tip in tips if joined.get(tip, True)]


@dataclass
class Downloader:
    git: Git
    common_dir: str
    config: GitConfig
    transport: Transport
    remote: str

    @property
    def is_partial(self) -> bool:
        is_promisor = self.config.get(f"remote.{self.remote}.promisor") == "true"
        return is_promisor or self.config.get("extensions.partialclone") == self.remote

    def commits(self, tips: list[str], known: list[str]) -> None:
        """Fetch commits with their history. `known` are commits that the clone has."""
        self.transport.output(*FETCH_OBJECTS, *negotiation_tips(known), self.remote, *tips)

    def contents(self, objects: list[str]) -> None:
        """Fetch trees or blobs into a partial clone, as git itself does on demand."""
        # Git would store the filter in the user's config, if that had none.
        settings = [(f"remote.{self.remote}.partialclonefilter", "blob:none")]
        settings.append(("fetch.negotiationAlgorithm", "noop"))
        fetch = (*FETCH_OBJECTS, "--filter=blob:none", self.remote, *objects)
        self.transport.output(*fetch, config=settings)

    @contextmanager
    def preview(self) -> Iterator[Preview]:
        with TemporaryDirectory(prefix="refcoord-", ignore_cleanup_errors=True) as folder:
            form = f"--object-format={self.config.object_format()}"
            Git(folder).raw("init", "--quiet", "--bare", "--template=", form)
            with open(os.path.join(folder, "objects", "info", "alternates"), "wb") as file:
                file.write(os.fsencode(os.path.join(self.common_dir, "objects")) + b"\n")
            if os.path.exists(boundary := os.path.join(self.common_dir, "shallow")):
                shutil.copy(boundary, folder)
            git = Git(folder, {"GIT_DIR": folder})
            settings = borrowed_remote(self.config, GitConfig(git), self.remote)
            yield Preview(git, self.git, self.transport, settings)


def in_batches(objects: Collection[str]) -> list[list[str]]:
    listed = list(objects)
    return [listed[at : at + IDS_PER_FETCH] for at in range(0, len(listed), IDS_PER_FETCH)]


def root_trees(git: Git, commits: Iterable[str]) -> list[str]:
    lines = "".join(f"{commit}\n" for commit in commits).encode()
    options = ("--ignore-missing", "--no-walk", "--no-commit-header", "--format=%T", "--stdin")
    return git.text("rev-list", *options, stdin=lines).split()
