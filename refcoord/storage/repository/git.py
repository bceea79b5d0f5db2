"""Running the `git` command in the user's repository."""

from __future__ import annotations

import os

from refcoord.errors import GitError
from refcoord.storage.system.process import run

# Git exports these to hooks. Inherited, they would point our calls at the wrong repository.
_LOCATORS = frozenset(
    (
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_DIR",
        "GIT_INDEX_FILE",
        "GIT_NAMESPACE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    )
)
_QUIET_READER = {
    "GIT_OPTIONAL_LOCKS": "0",  # never take index.lock from under the user
    "GIT_NO_LAZY_FETCH": "1",  # a partial clone must not reach for the network
    "GIT_LITERAL_PATHSPECS": "1",  # `app/[id]` is a name
    "LC_ALL": "C",
}


def neutral_environment() -> dict[str, str]:
    """This process's environment, without the variables that locate a repository."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATORS}


def inherited_locators() -> dict[str, str]:
    """What git told this hook about its repository, such as a temporary index."""
    return {name: value for name, value in os.environ.items() if name in _LOCATORS}


class Git:
    """Runs git in one folder."""

    __slots__ = ("folder", "variables")

    def __init__(self, folder: str, variables: dict[str, str] | None = None) -> None:
        self.folder = folder
        self.variables = variables or {}

    def using(self, **variables: str) -> Git:
        return Git(self.folder, self.variables | variables)

    def raw(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        """Standard output. Raises `GitError` unless the exit code is in `ok`."""
        code, out, err = self._run(args, stdin)
        if code not in ok:
            raise GitError(f"git {args[0]} failed: {failure_line(os.fsdecode(err))}")
        return out

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).removesuffix("\n")

    def maybe(self, *args: str) -> str | None:
        """The output of a question that git answers by failing, such as `config --get`."""
        return os.fsdecode(self.raw(*args, ok=(0, 1, 128))).removesuffix("\n") or None

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        """The output of a `-z` command, split."""
        return os.fsdecode(self.raw(*args, stdin=stdin)).split("\0")[:-1]

    def succeeds(self, *args: str) -> bool:
        return self._run(args, b"")[0] == 0

    def _run(self, args: tuple[str, ...], stdin: bytes) -> tuple[int, bytes, bytes]:
        environment = neutral_environment() | _QUIET_READER | self.variables
        try:
            return run(["git", "-C", self.folder, *args], environment, stdin)
        except FileNotFoundError:
            raise GitError("git is not on the PATH. Install git 2.39 or later.") from None


def failure_line(stderr: str) -> str:
    """The line of git's complaint that best names the cause."""
    lines = [line.strip() for line in stderr.splitlines() if line.strip()]
    causes = [
        line for line in lines if not line.startswith(("hint:", "warning:", "Warning:", "To "))
    ]
    return (causes or lines or ["no message"])[0].removeprefix("fatal: ").removeprefix("error: ")
