"""Reading the store's objects through git, which can tell a size without reading the whole."""

import hashlib
import subprocess
from contextlib import suppress
from typing import IO, cast

from refcoord.git.run import neutral_environment


class UnreadableError(Exception):
    """An object is missing or corrupt, or git cannot open the repository."""


class ObjectReader:
    """One `git cat-file`, which ends with its input and so never outlives this process."""

    def __init__(self, path: str, object_format: str) -> None:
        self._object_format = object_format
        self._git = subprocess.Popen(
            ["git", "--git-dir=.", "cat-file", "--batch-command"],
            cwd=path,
            env=neutral_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._questions = cast(IO[bytes], self._git.stdin)
        self._answers = cast(IO[bytes], self._git.stdout)

    def close(self) -> None:
        with suppress(OSError):
            self._questions.close()
        self._answers.close()
        self._git.wait()

    def describe(self, object_id: str) -> tuple[str, int]:
        """The object's type and size."""
        return self._header("info", object_id)

    def content(self, object_id: str) -> bytes:
        kind, size = self._header("contents", object_id)
        content = self._answers.read(size)
        digest = hashlib.new(self._object_format, f"{kind} {size}\0".encode())
        digest.update(content)
        if digest.hexdigest() != object_id or self._answers.read(1) != b"\n":
            raise UnreadableError(f"object {object_id} is corrupt")
        return content

    def _header(self, command: str, object_id: str) -> tuple[str, int]:
        match self._ask(command, object_id):
            case [answered, kind, size] if answered == object_id:
                return kind, int(size)
        raise UnreadableError(f"object {object_id} is missing or corrupt")

    def _ask(self, command: str, name: str) -> list[str]:
        with suppress(OSError):  # git has ended, and the empty answer says so
            self._questions.write(f"{command} {name}\n".encode())
            self._questions.flush()
        return self._answers.readline().decode(errors="replace").split()
