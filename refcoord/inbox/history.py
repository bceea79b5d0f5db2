"""Finding the commits that have folded fragments."""

from refcoord.core import limits
from refcoord.git.run import Git
from refcoord.inbox.folds import FRAGMENT_TRAILER, FoldCommit, fold_commit


def fold_commits(git: Git, revisions: list[str], since: int = 0) -> list[FoldCommit]:
    """The commits that fold fragments, newest first.

    `since` is by a clock that may differ from the committer's.
    """
    search = ["--fixed-strings", f"--grep={FRAGMENT_TRAILER}:"]
    if since > limits.FAR_FUTURE:
        search.append(f"--since=@{since - limits.FAR_FUTURE} +0000")
    log = git.raw("log", "-z", "--no-show-signature", "--format=%H%n%B", *search, *revisions, "--")
    entries = (entry.partition("\n") for entry in log.decode(errors="replace").split("\0"))
    return [fold_commit(commit, message) for commit, _, message in entries if commit]
