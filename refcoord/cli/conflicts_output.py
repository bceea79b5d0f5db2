"""Merge conflicts as text for people and as JSON for programs."""

import textwrap
from typing import Any

from refcoord.cli.output import timestamp
from refcoord.clone.context import Context
from refcoord.conflicts import messages
from refcoord.conflicts.exceptions import is_bots, is_lock_file
from refcoord.conflicts.excerpts import Excerpt
from refcoord.conflicts.forecast import Conflict
from refcoord.conflicts.parties import Party
from refcoord.conflicts.ranges import FILE, LINES
from refcoord.conflicts.scene import Scene
from refcoord.conflicts.team import Team
from refcoord.core.messages import listing
from refcoord.core.text import count, file_list, plain, quoted
from refcoord.core.work import TARGET, UNPUSHED, WORKTREE, Work

TeamEntry = tuple[Work, Conflict, Excerpt | None]

_WIDTH = 100
_RIVALS_SHOWN = 5


def conflict_data(conflict: Conflict, excerpt: Excerpt | None = None) -> dict[str, Any]:
    sides = {"ours": excerpt.ours, "theirs": excerpt.theirs} if excerpt else {}
    return {
        "path": conflict.path,
        "kind": conflict.kind,
        "lines": conflict.lines,
        "with": party_data(conflict.party),
        "detail": conflict.detail or None,
        "quiet": why_quiet(conflict),
        **sides,
    }


def party_data(party: Party) -> dict[str, Any]:
    return {
        "source": party.source,
        "branch": party.branch or None,
        "person": party.person or None,
        "session": party.edit.session if party.edit else None,
        "worktree": party.root or None,
        "base": party.base or None,
        "tip": party.tip or None,
        "at": timestamp(party.at) if party.at else None,
    }


def work_data(scene: Scene, work: Work) -> dict[str, Any]:
    return {
        "branch": work.branch or None,
        "worktree": None if work.tree is None else scene.trees[work.tree].root,
        "target": work.target,
        "tip": work.tip,
    }


def why_quiet(conflict: Conflict) -> str | None:
    """Say why a conflict stops nobody, if that is so."""
    if not conflict.is_quiet:
        return None
    if is_bots(conflict.party.branch):
        return "a bot rebuilds that branch"
    if conflict.party.is_conflicted or conflict.is_overtaken:
        return "that work already conflicts with its target"
    if is_lock_file(conflict.path):
        return "a tool rewrites this lock file"
    return "both only add lines"


def own_conflicts(context: Context, entries: list[tuple[Conflict, Excerpt | None]]) -> str:
    """List a worktree's conflicts. The commands that help are given once for each party."""
    if not entries:
        return "No conflicts."
    lines = [f"{count(len(entries), 'conflict')}:"]
    suggested = set()
    for conflict, excerpt in entries:
        lines += _described(conflict, excerpt, context.now)
        if not conflict.is_quiet and conflict.party.key not in suggested:
            suggested.add(conflict.party.key)
            lines += (f"  {way}" for way in messages.ways_on(context, conflict))
    return "\n".join(lines)


def team_chart(scene: Scene, team: Team, entries: list[TeamEntry]) -> str:
    """Draw each branch with the places where it conflicts, and name those that can merge."""
    if not team.works:
        return "No branch or worktree has anything to merge."
    with_targets = [entry for entry in entries if entry[1].party.source == TARGET]
    with_others = [entry for entry in entries if entry[1].party.source != TARGET]
    total = count(len(entries), "conflict") if entries else "no conflicts"
    sections = [[f"Branches and worktrees compared: {len(team.works)}, with {total}."]]
    if with_targets:
        sections.append(["Conflict with their target:", *_branches(scene, with_targets)])
    if with_others:
        sections.append(["Conflict with each other:", *_branches(scene, with_others)])
    mergeable: dict[str, list[str]] = {}
    for work in team.mergeable:
        mergeable.setdefault(work.target, []).append(_work_name(scene, work))
    for target, names in mergeable.items():
        wrapped = textwrap.wrap(
            ", ".join(sorted(names)), _WIDTH, break_long_words=False, break_on_hyphens=False
        )
        heading = f"Can merge into {plain(target)} now:"
        sections.append([heading, *(f"  {line}" for line in wrapped)])
    return "\n\n".join("\n".join(section) for section in sections)


def _branches(scene: Scene, entries: list[TeamEntry]) -> list[str]:
    """A heading for each branch, and under it one line for all who meet it at one place."""
    places: dict[str, dict[tuple[str, str], list[str]]] = {}
    diffs: dict[str, list[str]] = {}
    for work, conflict, excerpt in entries:
        name = _work_name(scene, work)
        why = why_quiet(conflict)
        place = (_place(conflict), f" (stops nobody: {why})" if why else "")
        places.setdefault(name, {}).setdefault(place, []).append(_party_name(conflict.party))
        if excerpt:
            diffs.setdefault(name, []).extend(_described(conflict, excerpt, scene.now))
    lines = []
    for name in sorted(places):
        rows = [
            f"{place}: with {file_list(sorted(rivals), _RIVALS_SHOWN)}{mark}"
            for (place, mark), rivals in places[name].items()
        ]
        lines += [f"  {name}", *(f"    {row}" for row in diffs.get(name) or listing(rows))]
    return lines


def _described(conflict: Conflict, excerpt: Excerpt | None, now: float) -> list[str]:
    lines = [f"- {messages.describe(conflict, now)}"]
    if why := why_quiet(conflict):
        lines.append(f"  It stops nobody: {why}.")
    if excerpt and conflict.kind in (LINES, FILE):
        is_unpushed = conflict.party.source == UNPUSHED
        lines += _side("Ours", excerpt.ours, is_unpushed=False)
        lines += _side("Theirs", excerpt.theirs, is_unpushed=is_unpushed)
    return lines


def _side(name: str, diff: list[str] | None, *, is_unpushed: bool) -> list[str]:
    if diff is None:
        why = "its content is on another machine" if is_unpushed else "binary, or too large"
        return [f"  {name}: not shown ({why})."]
    return [f"  {name}:", *(f"    {plain(line.expandtabs())}" for line in diff)]


def _place(conflict: Conflict) -> str:
    if conflict.lines:
        return f"{plain(conflict.path)}, {messages.stretches(conflict.lines)}"
    what = "whole file" if conflict.kind in (LINES, FILE) else conflict.kind
    return f"{plain(conflict.path)}, {what}"


def _work_name(scene: Scene, work: Work) -> str:
    if work.branch:
        return plain(work.branch)
    return f"the worktree {quoted(scene.trees[work.tree or ''].root)}"


def _party_name(party: Party) -> str:
    name = plain(party.branch) or "a detached HEAD"
    if party.source == UNPUSHED:
        return f"{name} (not pushed, {quoted(plain(party.person, 100))})"
    return f"{name} (uncommitted)" if party.source == WORKTREE else name
