"""A session's one-line summary (spec A4)."""

from __future__ import annotations

from refcoord.rules.model import Edit, Session, Struct
from refcoord.rules.peers.activities import CLOSING, IDLE
from refcoord.rules.text import count, plain


class Summary(Struct):
    activity: str
    context: str
    status: str
    doc: str

    @property
    def line(self) -> str:
        return plain(
            f"[{self.activity}] {self.context} — {self.status} | Doc: {self.doc or 'none'}"
        )


def summary_of(session: Session, edits: list[Edit]) -> Summary:
    """What it has announced, and otherwise what its branch and its edits, newest first, show."""
    paths = list(dict.fromkeys(edit.path for edit in edits))
    documents = (path for path in paths if path.lower().endswith((".md", ".rst", ".adoc")))
    return Summary(
        activity=CLOSING if session.ended else IDLE if session.idle else session.activity,
        context=session.context
        or session.features.replace(" ", ", ")
        or session.branch
        or "no branch",
        status=session.status or _progress(paths),
        doc=session.doc or next(documents, ""),
    )


def _progress(paths: list[str]) -> str:
    if len(paths) < 2:
        return f"changed {paths[0]}" if paths else "nothing uncommitted"
    folders = []
    for names in zip(*(path.split("/")[:-1] for path in paths), strict=False):
        if len(set(names)) > 1:
            break
        folders.append(names[0])
    return f"changed {count(len(paths), 'file')}" + (f" in {'/'.join(folders)}/" if folders else "")
