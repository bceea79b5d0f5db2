"""Conflicts that are listed, but are no reason to interrupt anyone (spec M6)."""

from __future__ import annotations

from refcoord.conflicts.ranges import Clash

# A tool writes these again after the merge.
_LOCK_FILES = (
    *(".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl"),
    *("/go.sum", "/go.work.sum", "/npm-shrinkwrap.json", "/Package.resolved"),
)
# These rebuild their own branches. Coding agents also commit as bots, and do not.
_BOTS_BRANCHES = (
    *("dependabot/", "renovate/", "depfu/", "snyk-", "pre-commit-ci-", "release-please--"),
    *("changeset-release/", "gh-readonly-queue/"),
)


def is_routine(path: str, clash: Clash) -> bool:
    """Whether resolving it takes no thought: keep both insertions, or run the package manager."""
    return clash.is_only_insertions or is_lock_file(path)


def is_lock_file(path: str) -> bool:
    return f"/{path}".endswith(_LOCK_FILES)


def is_bots(branch: str) -> bool:
    return branch.startswith(_BOTS_BRANCHES)
