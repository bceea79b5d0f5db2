"""Keeping a file out of `git status` in this clone alone."""

from pathlib import Path

from refcoord.install.user_files import content_of, rewrite
from refcoord.storage.repository.git import Git
from refcoord.storage.repository.worktree import Worktree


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


def _rules_path(tree: Worktree) -> Path:
    return Path(tree.common_dir, "info", "exclude")


def _rule(name: str) -> bytes:
    return f"# Added by `refcoord init`\n/{name}\n".encode()
