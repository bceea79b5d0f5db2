"""Running the `git` command in the user's repository."""

from __future__ import annotations

import os
import sys

from refcoord.errors import GitError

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
        import subprocess

        try:
            done = subprocess.run(
                self._command(args), input=stdin, env=self._environment(), capture_output=True
            )
        except FileNotFoundError:
            raise GitError("git is not on the PATH. Install git 2.39 or later.") from None
        if done.returncode not in ok:
            raise GitError(f"git {args[0]} failed: {failure_line(os.fsdecode(done.stderr))}")
        return done.stdout

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).removesuffix("\n")

    def maybe(self, *args: str) -> str | None:
        """The output of a question that git answers by failing, such as `config --get`."""
        return os.fsdecode(self.raw(*args, ok=(0, 1, 128))).removesuffix("\n") or None

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        """The output of a `-z` command, split."""
        return os.fsdecode(self.raw(*args, stdin=stdin)).split("\0")[:-1]

    def succeeds(self, *args: str) -> bool:
        """Whether a command exits 0. Hooks use it because importing `subprocess` outlasts git."""
        command, environment = self._command(args), self._environment()
        if sys.platform == "win32":
            import subprocess

            return subprocess.run(command, env=environment, capture_output=True).returncode == 0
        silence = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
        child = os.posix_spawnp("git", command, environment, file_actions=silence)
        return os.waitpid(child, 0)[1] == 0

    def _command(self, args: tuple[str, ...]) -> list[str]:
        return ["git", "-C", self.folder, *args]

    def _environment(self) -> dict[str, str]:
        return neutral_environment() | _QUIET_READER | self.variables


def failure_line(stderr: str) -> str:
    """The line of git's complaint that best names the cause."""
    lines = [line.strip() for line in stderr.splitlines() if line.strip()]
    causes = [
        line for line in lines if not line.startswith(("hint:", "warning:", "Warning:", "To "))
    ]
    return (causes or lines or ["no message"])[0].removeprefix("fatal: ").removeprefix("error: ")
