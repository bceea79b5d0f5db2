"""All the work that this clone knows of, as it stands now."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.conflicts.contents import Contents
from refcoord.conflicts.tips import Tips, read_tips
from refcoord.core import limits
from refcoord.core.paths import is_storable
from refcoord.core.work import PUSHED, Work
from refcoord.git.run import Git
from refcoord.git.status import dirty_files
from refcoord.lines.versions import content_id


class Scene:
    """The branches, surveyed again if any has moved, and what worktrees have left uncommitted.

    With `scan`, git is asked for every uncommitted file. Otherwise those of sessions count.
    `tips` stand in for the clone's own.
    """

    def __init__(
        self, clone: Clone, now: float, *, scan: bool = False, tips: Tips | None = None
    ) -> None:
        self.clone = clone
        self.now = now
        self.contents = Contents(clone, now)
        self.tips = tips or read_tips(clone)
        self.trees = {checkout.tree.name: checkout.tree for checkout in self.tips.checkouts}
        self._scan = scan
        self._uncommitted: dict[str, set[str]] = {}
        self.fingerprint = self._survey_if_moved()
        self.works = clone.branches.all()
        self._pushed = [work for work in self.works if work.source == PUSHED]

    def checked_out(self, tree: str) -> Work | None:
        """A worktree's branch. None if it has no commit yet, or none in common with a target."""
        return next((work for work in self.works if work.tree == tree), None)

    def uncommitted(self, work: Work) -> set[str]:
        """The files of a branch that its worktree may have changed since the last commit."""
        tree = None if work.tree is None else self.trees.get(work.tree)
        if tree is None:
            return set()
        if tree.name not in self._uncommitted:
            if tree.may_have_conflicts():  # its files hold markers, and the other side's lines
                paths = set()
            elif self._scan:
                dirty = dirty_files(Git(tree.root))
                paths = {path for path in dirty if is_storable(path) and not path.endswith("/")}
            else:
                paths = self.clone.edits.paths_open_in(tree.name)
            self._uncommitted[tree.name] = paths
        return self._uncommitted[tree.name]

    def changed_by(self, work: Work) -> set[str]:
        """Every file that a branch changes, committed or not."""
        changes = self.clone.branches.changes_in(work.span) if work.start == work.base else []
        return {change.path for change in changes} | self.uncommitted(work)

    def content_of(self, work: Work, paths: list[str]) -> dict[str, str]:
        """Name each file's content as a branch has it now, committed or not."""
        uncommitted = self.uncommitted(work)
        found = self.contents.in_commit(work.tip, (p for p in paths if p not in uncommitted))
        for path in uncommitted.intersection(paths):
            found[path] = self.contents.of_file(self.trees[work.tree or ""].absolute(path))
        return found

    def pushed_copy(self, branch: str) -> Work | None:
        return next((work for work in self._pushed if work.branch == branch), None)

    def pushed_with(self, commit: str) -> Work | None:
        """A pushed branch that has this commit among its own."""
        return next((work for work in self._pushed if commit in work.commits), None)

    def _survey_if_moved(self) -> str:
        state = self.clone.state
        facts = (
            self.tips.fingerprint,
            state.remote_branches,
            state.downloads,
            state.default_branch,
            self.clone.settings.guard.shared_branches,
            self.now // limits.DAY,  # branches age
        )
        fingerprint = content_id(ascii(facts).encode())
        if fingerprint != state.surveyed:
            from refcoord.conflicts.survey import survey

            survey(self.clone, self.tips, self.contents, self.now)
            state.surveyed = fingerprint
        return fingerprint
