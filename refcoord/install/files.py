"""Reading refcoord's templates, and changing files that belong to the user."""

import os
import stat
from importlib.resources import files
from pathlib import Path

from refcoord.git.run import Git
from refcoord.git.worktree import Worktree
from refcoord.system.files import read_bytes, remove, write_atomically


def content_of(path: Path) -> bytes | None:
    return read_bytes(str(path))


def rewrite(path: Path, content: bytes | None, new_mode: int = 0o666) -> None:
    """Replace the content, or with None delete the file. Symlinks and permissions stay."""
    target = Path(os.path.realpath(path))
    if content == content_of(target):
        return
    if content is None:
        remove(str(target))
    elif target.exists():
        mode = stat.S_IMODE(target.stat().st_mode)
        write_atomically(str(target), content, mode)
        target.chmod(mode)  # the umask may have narrowed it
    else:
        write_atomically(str(target), content, new_mode)


def template(name: str) -> str:
    return files("refcoord.hooks").joinpath(name).read_text(encoding="utf-8")


def exclude(tree: Worktree, name: str) -> None:
    rules = content_of(_rules_path(tree)) or b""
    # `check-ignore` rejects literal pathspecs.
    git = Git(tree.root).using(GIT_LITERAL_PATHSPECS="0")
    if _rule(name) not in rules and not git.succeeds("check-ignore", "--quiet", name):
        # First, because the user's last line may lack its newline.
        rewrite(_rules_path(tree), _rule(name) + rules)


def stop_excluding(tree: Worktree, name: str) -> None:
    rules = content_of(_rules_path(tree)) or b""
    if _rule(name) in rules:
        rewrite(_rules_path(tree), rules.replace(_rule(name), b"") or None)


def keep_checked_out(tree: Worktree, folders: list[str]) -> None:
    """Add these folders to a sparse checkout.

    `git sparse-checkout add` would delete ignored files outside the cone.
    """
    git = Git(tree.root)
    file = Path(tree.git_dir, "info", "sparse-checkout")
    patterns = content_of(file)
    if patterns is None or git.maybe("config", "--bool", "core.sparseCheckout") != "true":
        return
    lines = patterns.splitlines()
    lines += [line for folder in folders if (line := f"/{folder}/".encode()) not in lines]
    rewrite(file, b"\n".join([*lines, b""]))
    entries = git.fields("ls-files", "-z", "-t", "--", *folders)
    hidden = [entry[2:] for entry in entries if entry.startswith("S")]
    if absent := [path for path in hidden if not os.path.lexists(tree.absolute(path))]:
        git.using(GIT_NO_LAZY_FETCH="0").raw(
            *("checkout-index", "--index", "--ignore-skip-worktree-bits", "-z", "--stdin"),
            stdin=os.fsencode("\0".join(absent)),
        )


def _rules_path(tree: Worktree) -> Path:
    return Path(tree.common_dir, "info", "exclude")


def _rule(name: str) -> bytes:
    return f"# Added by `refcoord init`\n/{name}\n".encode()
