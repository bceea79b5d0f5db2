"""The steps of `git commit`, one at a time: the user's hooks, the message, and signing."""

import os
import subprocess
import sys
import tempfile

from refcoord.core.errors import GitError, RefcoordError, UsageError
from refcoord.core.model import Struct
from refcoord.git.run import Git, failure_line, neutral_environment, require_recent_git
from refcoord.system.files import read_bytes, write_atomically
from refcoord.system.tether import run_tethered

# What the pre-commit framework says when a fix conflicts with the lines that it has set aside.
_ROLLED_BACK = "Rolling back fixes"


class HookError(RefcoordError):
    """One of the user's hooks has rejected a commit."""

    def __init__(self, name: str, output: str) -> None:
        super().__init__(f"the {name} hook failed, so nothing was committed. Fix what it reports.")
        self.has_undone_its_fixes = _ROLLED_BACK in output


class StoredCommit(Struct):
    commit: str
    parents: list[str]
    author_name: str
    author_email: str
    author_date: str
    message: str


def read_commit(git: Git, commit: str) -> StoredCommit:
    """Read a commit as it is stored, whatever a mailmap or a shallow history would make of it."""
    head, _, message = os.fsdecode(git.raw("cat-file", "commit", commit)).partition("\n\n")
    fields = [line.partition(" ")[::2] for line in head.split("\n")]
    name, _, rest = dict(fields)["author"].partition(" <")
    email, _, date = rest.partition("> ")
    return StoredCommit(
        commit=commit,
        parents=[value for key, value in fields if key == "parent"],
        author_name=name,
        author_email=email,
        author_date=f"@{date}",
        message=message,
    )


def run_hook(git: Git, name: str, *args: str, may_fail: bool = False) -> None:
    # The second tells refcoord's own hooks that their checks have been made.
    variables = {"GIT_EDITOR": ":", "REFCOORD_OWN_COMMIT": "1"}
    environment = neutral_environment() | git.variables | variables
    command = ["git", "-C", git.folder, "hook", "run", "--ignore-missing", name, "--", *args]
    # A pipe would stay open for as long as any daemon that the hook starts.
    with tempfile.TemporaryFile() as kept:
        output = sys.stderr if sys.stderr.isatty() else kept
        code = subprocess.call(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        kept.seek(0)
        said = kept.read().decode(errors="replace")
    print(said, end="", file=sys.stderr, flush=True)
    if code and not may_fail:
        require_recent_git()
        raise HookError(name, said)


def final_message(git: Git, git_dir: str, message: str, trailers: list[str]) -> bytes:
    """The message with its trailers, as the user's hooks leave it."""
    options = ["--if-exists=addIfDifferent", *(f"--trailer={trailer}" for trailer in trailers)]
    text = git.raw("stripspace", stdin=os.fsencode(message))
    if not text:
        raise UsageError("the message is empty. Give one with -m.")
    file = os.path.join(git_dir, "REFCOORD_EDITMSG")
    write_atomically(file, git.raw("interpret-trailers", "--no-divider", *options, stdin=text))
    run_hook(git, "prepare-commit-msg", file, "message")
    run_hook(git, "commit-msg", file)
    return git.raw("stripspace", stdin=read_bytes(file) or b"")


def make_commit(git: Git, tree: str, parents: list[str], message: bytes) -> str:
    options = [word for parent in parents for word in ("-p", parent)]
    if git.maybe("config", "--bool", "commit.gpgSign") == "true":
        options.append("-S")
    return git.text("commit-tree", tree, *options, stdin=message)


def move_ref(git: Git, ref: str, commit: str, old: str | None, message: bytes) -> bool:
    """Move a ref if it is still at `old`, and say whether it moved.

    Tethered, because a git that is killed with us leaves the ref locked.
    """
    subject = message.partition(b"\n")[0].decode(errors="replace")
    command = ["git", "update-ref", "-m", f"commit: {subject}", ref, commit, old or ""]
    return run_tethered(command, git.folder, neutral_environment() | git.variables).returncode == 0


def add_worktree(git: Git, branch: str, root: str) -> None:
    """Check a branch out in a new worktree.

    Git gets the user's own environment, since it checks files out and runs their hooks.
    """
    command = ["git", "-C", git.folder, "worktree", "add", "--quiet", root, branch]
    done = subprocess.run(command, env=neutral_environment(), capture_output=True)
    if done.returncode:
        raise GitError(f"git worktree failed: {failure_line(os.fsdecode(done.stderr))}")
