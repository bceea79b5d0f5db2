"""Running the `git` command in the user's repository."""

from __future__ import annotations

import os

from refcoord.core.errors import GitError, OldGitError
from refcoord.system.process import run

_OLDEST = (2, 39)
_NEEDED = "git {}.{} or later".format(*_OLDEST)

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
        """Run git and return its output. Raises `GitError` unless the exit code is in `ok`."""
        code, out, err = self._run(args, stdin)
        if code not in ok:
            require_recent_git()
            raise GitError(f"git {args[0]} failed: {failure_line(os.fsdecode(err))}")
        return out

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).removesuffix("\n")

    def maybe(self, *args: str) -> str | None:
        """The output of a question that git answers by failing, such as `config --get`."""
        return os.fsdecode(self.raw(*args, ok=(0, 1, 128))).removesuffix("\n") or None

    def resolve(self, revision: str) -> str | None:
        """The id of the object that a revision names, or None if there is none."""
        return self.maybe("rev-parse", "-q", "--verify", "--end-of-options", revision)

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        """The output of a `-z` command, split."""
        return os.fsdecode(self.raw(*args, stdin=stdin)).split("\0")[:-1]

    def succeeds(self, *args: str) -> bool:
        return self._run(args, b"")[0] == 0

    def _run(self, args: tuple[str, ...], stdin: bytes) -> tuple[int, bytes, bytes]:
        environment = neutral_environment() | _QUIET_READER | self.variables
        return _run_git(["-C", self.folder, *args], environment, stdin)


def require_recent_git() -> None:
    """Raise `OldGitError` if git is too old. It costs a process, so hooks ask only on a failure."""
    import re

    _, out, _ = _run_git(["--version"], neutral_environment(), b"")
    found = re.search(r"(\d+)\.(\d+)\S*", os.fsdecode(out))
    if found and (int(found[1]), int(found[2])) < _OLDEST:
        raise OldGitError(f"this needs {_NEEDED}, and the PATH has {found[0]}. Upgrade git.")


def failure_line(stderr: str) -> str:
    """The line of git's complaint that best names the cause."""
    lines = [line.strip() for line in stderr.splitlines() if line.strip()]
    causes = [
        line for line in lines if not line.startswith(("hint:", "warning:", "Warning:", "To "))
    ]
    return (causes or lines or ["no message"])[0].removeprefix("fatal: ").removeprefix("error: ")


def _run_git(
    args: list[str], environment: dict[str, str], stdin: bytes
) -> tuple[int, bytes, bytes]:
    try:
        return run(["git", *args], environment, stdin)
    except FileNotFoundError:
        raise GitError(f"git is not on the PATH. Install {_NEEDED}.") from None
