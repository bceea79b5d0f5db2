"""Uncommitted changes, for people and for programs."""

import io
import sys
from typing import Any

from refcoord.core.model import Actor, Session
from refcoord.core.text import file_list, plain, quoted, span
from refcoord.lines.owners import UNOWNED, is_certain, is_clash, session_of
from refcoord.lines.reader import File
from refcoord.lines.share import Share
from refcoord.lines.weave import ADDED, REMOVED, clashes


def by_owner(
    files: list[File],
    actor: Actor,
    sessions: dict[str, Session],
    first_prompts: dict[str, str],
    now: float,
) -> str:
    owners = {owner for file in files for owner in file.owners}
    width = min(max((len(plain(file.path)) for file in files), default=0), 60)
    lines = []
    for owner in sorted(owners, key=lambda o: (o not in actor.names, not is_certain(o), o)):
        heading = _heading(owner, actor, sessions.get(session_of(owner)), now)
        if start := first_prompts.get(session_of(owner)):
            heading = f"{heading.removesuffix(':')}, began with {quoted(start)}:"
        lines.append(heading)
        lines += [
            f"  {plain(f.path):{width}}  {_facts(f, owner)}".rstrip()
            for f in files
            if owner in f.owners
        ]
    if lost := [file.path for file in files if _lost_by(file)]:
        lines.append(f"Work has vanished from {file_list(lost)}. To see it: refcoord rescue --list")
    return "\n".join(lines) or "There are no uncommitted changes."


def file_data(file: File) -> dict[str, Any]:
    return {
        "path": file.path,
        "owners": [
            {
                "session": session_of(owner) or None,
                "uncertain": owner != UNOWNED and not is_certain(owner),
                "added": _lines(file, owner, ADDED) if file.ownership else None,
                "removed": _lines(file, owner, REMOVED) if file.ownership else None,
            }
            for owner in file.owners
        ],
        "shared": is_clash(file.owners),
        "clash": _has_clash(file),
        "lost_by": [name or None for name in _lost_by(file)],
    }


def clash_notes(share: Share) -> list[str]:
    paths = [
        p for p, f in share.files.items() if f.ownership and clashes(f.ownership.weave, share.names)
    ]
    if not paths:
        return []
    return [f"Not shown: lines that someone else has changed too, in {file_list(paths)}"]


def printable(patch: str) -> str:
    """Prepare a patch, and standard output, for printing it.

    A pipe gets the patch as it is, so that it applies. A terminal gets no control codes.
    """
    if sys.stdout.isatty():
        return "\n".join(plain(line.expandtabs(), len(line) * 8 + 1) for line in patch.splitlines())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    return patch.removesuffix("\n")


def _heading(owner: str, actor: Actor, session: Session | None, now: float) -> str:
    if owner == UNOWNED:
        return "Unowned (no session is known to have made these):"
    if not is_certain(owner):
        return f"Uncertain (changed while {session_of(owner)} ran a command):"
    if owner in actor.names:
        return f"{owner} (this session):"
    is_live = session is not None and session.is_live(now)
    return (
        f"{owner} (at work {span(now - session.seen)} ago):"
        if session and is_live
        else f"{owner} (ended):"
    )


def _facts(file: File, owner: str) -> str:
    if file.ownership is None:
        return ""
    facts = [
        f"+{_lines(file, owner, ADDED)} -{_lines(file, owner, REMOVED)}",
        "new" if file.committed is None else "",
        "" if file.mode else "deleted",
        "mode" if owner in file.ownership.mode_owners else "",
        "shared" if is_clash(file.owners) else "",
        "same lines" if _has_clash(file) else "",
    ]
    return "  ".join(filter(None, facts))


def _lines(file: File, owner: str, mark: str) -> int:
    weave = file.ownership.weave if file.ownership else []
    counted = weave[:-1] if weave and not weave[-1][1] else weave  # the final line break
    return sum(line[0] == mark and owner in line[2] for line in counted)


def _has_clash(file: File) -> bool:
    return bool(file.ownership and any(is_clash(owners) for _, _, owners in file.ownership.weave))


def _lost_by(file: File) -> list[str]:
    return (
        sorted({x.session for x in file.ownership.losses if not x.by_itself})
        if file.ownership
        else []
    )
