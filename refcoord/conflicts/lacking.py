"""Which of others' edits the current branch lacks."""

from collections import defaultdict

from refcoord.clone.clone import Clone
from refcoord.conflicts.contents import Contents
from refcoord.conflicts.ranges import is_included
from refcoord.core.model import RELEASED, UNMERGED, Edit
from refcoord.core.paths import normalize
from refcoord.core.policy import is_free
from refcoord.git import fingerprints
from refcoord.git.run import Git


def lacking(clone: Clone, contents: Contents, edits: list[Edit]) -> list[Edit]:
    """Of these edits, one for each file, session and branch whose work the current branch lacks."""
    released = {(edit.commit_id, edit.path) for edit in edits if edit.state == RELEASED}
    by_commit = defaultdict(list)
    for edit in edits:
        if edit.commit_id and not edit.marks:
            by_commit[edit.commit_id].append(edit.path)
    taken_in = {c: _taken_in(clone.git, contents, c, paths) for c, paths in by_commit.items()}

    def is_lacking(edit: Edit) -> bool:
        if edit.state == UNMERGED and (edit.commit_id, edit.path) in released:
            return False  # the release tells of it
        if edit.marks:
            return not fingerprints.has_work(
                clone.git, "HEAD", edit.path, edit.commit_id, edit.marks
            )
        return edit.path not in taken_in.get(edit.commit_id, ())

    missing: dict[tuple[str, ...], Edit] = {}
    for edit in edits:
        whose = (normalize(edit.path), edit.clone, edit.session, edit.branch)
        if whose not in missing and not is_free(edit.path, clone.settings) and is_lacking(edit):
            missing[whose] = edit
    return list(missing.values())


def _taken_in(git: Git, contents: Contents, commit: str, paths: list[str]) -> set[str]:
    """The files in which HEAD has a commit's changes, be it by a merge, a squash or a rebase."""
    base = git.maybe("merge-base", "HEAD", commit)
    if not base:
        return set()
    old, theirs, ours = (contents.in_commit(tip, paths) for tip in (base, commit, "HEAD"))
    found = {path for path in paths if theirs[path] in (old[path], ours[path])}
    unsure = [path for path in paths if path not in found and ours[path] != old[path]]
    sides = contents.sides((old[path], new[path]) for path in unsure for new in (theirs, ours))
    for path in unsure:
        part, whole = (sides.get((old[path], new[path])) for new in (theirs, ours))
        if part and whole and is_included(part, whole):
            found.add(path)
    return found
