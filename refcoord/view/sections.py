"""One declaration for each list that clones replicate.

Sending, merging, ageing, rebuilding and pacing all go by these. A new section takes its entry and
field in `protocol.records`, its row and table, and a declaration in `SECTIONS`.
"""

from typing import Any, TypeVar

from refcoord.core import limits
from refcoord.core.model import (
    RELEASED,
    Claim,
    Directive,
    Edit,
    Ending,
    Fold,
    Fragment,
    OverlapNotice,
    Owned,
    Receipt,
    Session,
    Target,
)
from refcoord.protocol import clocks, records
from refcoord.protocol.records import CLAIMS, PRESENCE
from refcoord.view.section import EVERY_ROW, Age, Arrival, Draft, Section

Row = TypeVar("Row", bound=Owned)
Work = TypeVar("Work", Edit, Ending, Fold)


# What this clone publishes.


def _releases(draft: Draft) -> list[Ending]:
    return [ending for ending in _endings(draft) if not ending.takeover]


def _takeovers(draft: Draft) -> list[Ending]:
    named = {(e.holder, e.claim): e for e in (*draft.new_takeovers, *_endings(draft)) if e.takeover}
    # One that its holder has not seen yet must stay. The others are only for the log.
    return [
        _with(takeover, holder=takeover.holder or draft.own_id)
        for place, takeover in enumerate(sorted(named.values(), key=lambda e: (-e.at, e.claim)))
        if place < limits.RECENT or draft.view.claims.is_listed_by(takeover.holder, takeover.claim)
    ]


def _endings(draft: Draft) -> list[Ending]:
    kept = [e for e in draft.view.claims.own_endings() if e.published and draft.now < e.keep_until]
    return _without_unpushed(draft, kept)


def _edits(draft: Draft, *, released: bool) -> list[Edit]:
    edits = [edit for edit in draft.view.edits.own() if (edit.state == RELEASED) == released]
    edits = [edit for edit in edits if draft.view.disclosure.allows_edit(edit)]
    if not draft.view.state.code_remote:  # then no base is on a remote either
        edits = [_with(edit, base="", ranges="") for edit in edits]
    return _without_unpushed(draft, edits)


def _sessions(draft: Draft) -> list[Session]:
    # Sessions that are away stay listed for as long as a directive could wait for them.
    return [s for s in draft.view.sessions.own() if draft.now < s.seen + limits.MESSAGE_KEPT]


def _overlap_notices(draft: Draft) -> list[OverlapNotice]:
    notices = draft.view.edits.own_overlap_notices()
    return [notice for notice in notices if draft.view.disclosure.allows_path(notice.path)]


def _directives(draft: Draft) -> list[Directive]:
    directives = [
        _with(directive, to_clone=directive.to_clone or draft.own_id)
        for directive in draft.view.directives.own()
        if draft.now < directive.expires
    ]
    # A stop must not be pushed out by chatter.
    return sorted(directives, key=lambda directive: (directive.kind != "stop", -directive.at))


def _without_unpushed(draft: Draft, rows: list[Work]) -> list[Work]:
    """Blank the hashes of unpushed work, which would confirm a guess at it (spec W10)."""
    pushed = draft.view.disclosure.pushed_commits()
    return [row if row.commit_id in pushed else _with(row, commit_id="", marks="") for row in rows]


def _with(row: Row, **changes: Any) -> Row:
    return type(row)(**vars(row) | changes)


# What a reader works out for itself.


def _derive_claim(entry: records.ClaimEntry, arrival: Arrival) -> dict[str, Any]:
    # A claim's lifetime runs from when it was first seen, not from its document's last change.
    if_new = clocks.deadline(entry.renewed, entry.expires, arrival.now)
    known = arrival.known_deadlines
    return {"deadline": known.get((entry.id, entry.renewed, entry.expires), if_new)}


def _derive_takeover(entry: records.TakeoverEntry, arrival: Arrival) -> dict[str, Any]:
    return {
        "takeover": True,
        "clone": arrival.name_in_view(arrival.document.clone),
        "holder": arrival.name_in_view(entry.holder),
    }


def _derive_session(entry: records.SessionEntry, arrival: Arrival) -> dict[str, Any]:
    document = arrival.document
    assert isinstance(document, records.PresenceDocument)
    lapses = min(entry.seen, document.issued) + limits.SESSION_LAPSES + document.grace
    live_until = 0 if entry.ended else clocks.deadline(document.issued, lapses, arrival.now)
    return {"live_until": live_until}


def _derive_directive(entry: records.DirectiveEntry, arrival: Arrival) -> dict[str, Any]:
    start = max(arrival.document.issued, entry.at)
    return {
        "deadline": clocks.deadline(start, entry.expires, arrival.now),
        "to_clone": arrival.name_in_view(entry.to_clone),
        "targets": [Target(kind=target.kind, text=target.text) for target in entry.targets],
    }


# These two are also read back from this clone's own documents.
TAKEOVERS = Section(
    document=CLAIMS,
    field="takeovers",
    entry=records.TakeoverEntry,
    row=Ending,
    table="endings",
    cap=limits.CLAIMS_PER_CLONE,
    age=Age(0, "keep_until"),
    share="takeover",
    select=_takeovers,
    derive=_derive_takeover,
    store=lambda view, rows: view.claims.put_endings(rows),
)
DIRECTIVES = Section(
    document=PRESENCE,
    field="messages",
    entry=records.DirectiveEntry,
    row=Directive,
    table="messages",
    cap=limits.RECENT,
    age=Age(),
    pressing=EVERY_ROW,
    select=_directives,
    derive=_derive_directive,
    store=lambda view, rows: view.directives.put(rows),
)

SECTIONS = (
    Section(
        document=CLAIMS,
        field="claims",
        entry=records.ClaimEntry,
        row=Claim,
        table="claims",
        cap=limits.CLAIMS_PER_CLONE,
        age=None,
        select=lambda draft: draft.view.claims.of_clone(),
        derive=_derive_claim,
        store=lambda view, rows: view.claims.put(rows),
    ),
    Section(
        document=CLAIMS,
        field="releases",
        entry=records.ReleaseEntry,
        row=Ending,
        table="endings",
        cap=limits.RECENT,
        age=Age(0, "keep_until"),
        share="NOT takeover",
        select=_releases,
        derive=lambda _, arrival: {"holder": arrival.document.clone},
        store=lambda view, rows: view.claims.put_endings(rows),
    ),
    TAKEOVERS,
    Section(
        document=CLAIMS,
        field="folds",
        entry=records.FoldEntry,
        row=Fold,
        table="folds",
        cap=limits.FOLDS_PER_CLONE,
        age=None,
        select=lambda draft: _without_unpushed(draft, draft.view.fragments.own_folds()),
        store=lambda view, rows: view.fragments.put_folds(rows),
    ),
    Section(
        document=CLAIMS,
        field="edits",
        entry=records.EditEntry,
        row=Edit,
        table="edits",
        cap=limits.EDITS_PER_CLONE,
        age=Age(),
        share="state = 'released'",
        select=lambda draft: _edits(draft, released=True),
        accepts=lambda entry: entry.state == RELEASED,
        store=lambda view, rows: view.edits.put(rows),
    ),
    Section(
        document=PRESENCE,
        field="edits",
        entry=records.EditEntry,
        row=Edit,
        table="edits",
        cap=limits.EDITS_PER_CLONE,
        age=Age(only="state != 'open'"),
        pressing="state = 'open'",
        share="state != 'released'",
        select=lambda draft: _edits(draft, released=False),
        accepts=lambda entry: entry.state != RELEASED,
        derive=lambda entry, _: {"tree": entry.branch},  # one session may change a file on two
        store=lambda view, rows: view.edits.put(rows),
    ),
    # After the edits, so that a session ages out together with its last one.
    Section(
        document=PRESENCE,
        field="sessions",
        entry=records.SessionEntry,
        row=Session,
        table="sessions",
        cap=limits.SESSIONS_LISTED,
        age=Age(column="seen", only="session NOT IN (SELECT session FROM edits WHERE clone = '')"),
        select=_sessions,
        derive=_derive_session,
        store=lambda view, rows: view.sessions.put(rows),
    ),
    Section(
        document=PRESENCE,
        field="encounters",
        entry=records.OverlapNoticeEntry,
        row=OverlapNotice,
        table="encounters",
        cap=limits.RECENT,
        age=Age(),
        pressing=EVERY_ROW,
        select=_overlap_notices,
        derive=lambda entry, arrival: {"to_clone": arrival.name_in_view(entry.to_clone)},
    ),
    Section(
        document=PRESENCE,
        field="fragments",
        entry=records.FragmentEntry,
        row=Fragment,
        table="fragments",
        cap=limits.FRAGMENTS_PER_CLONE,
        age=None,
        pressing=EVERY_ROW,
        select=lambda draft: draft.view.fragments.own(),
        store=lambda view, rows: view.fragments.put(rows),
    ),
    DIRECTIVES,
    Section(
        document=PRESENCE,
        field="receipts",
        entry=records.ReceiptEntry,
        row=Receipt,
        table="receipts",
        cap=limits.RECEIPTS_PER_CLONE,
        age=Age(),
        pressing=EVERY_ROW,
        select=lambda draft: draft.view.directives.own_receipts(),
    ),
)


def sections_of(document: str) -> list[Section]:
    return [section for section in SECTIONS if section.document == document]
