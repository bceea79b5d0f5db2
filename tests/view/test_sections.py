"""The declarations of the replicated sections, and what follows from one."""

from types import SimpleNamespace

import msgspec
import pytest

from refcoord.core import limits
from refcoord.core.model import Edit, OverlapNotice, Owned, Session
from refcoord.protocol.records import PRESENCE, ClaimsDocument, PresenceDocument
from refcoord.sync.housekeeping import tidy_view
from refcoord.view.section import EVERY_ROW, Age, Arrival, Draft, Section
from refcoord.view.sections import SECTIONS, sections_of

NOW = 1_800_000_000
OWN_ID, PEER_ID = "a" * 32, "b" * 32
OTTER = {"session": "otter", "session_kind": "agent"}


class NoteEntry(msgspec.Struct):
    session: str
    text: str
    at: int


NOTES = Section(
    document=PRESENCE,
    field="notes",
    entry=NoteEntry,
    row=Owned,
    table="notes",
    cap=2,
    age=Age(limits.DAY),
    pressing=EVERY_ROW,
)


@pytest.mark.parametrize("shape", [ClaimsDocument, PresenceDocument])
def test_each_list_on_the_wire_is_declared_with_a_cap_that_readers_accept(shape):
    fields = msgspec.inspect.type_info(shape).fields
    lists = {f.name: f.type for f in fields if isinstance(f.type, msgspec.inspect.ListType)}
    sections = sections_of(shape.__struct_config__.tag)
    assert sorted(section.field for section in sections) == sorted(lists)
    for section in sections:
        assert section.entry is lists[section.field].item_type.cls
        assert section.cap <= lists[section.field].max_length


def test_a_plain_section_needs_only_its_entry_its_table_and_a_declaration(view):
    view.db.run("CREATE TABLE notes (clone, session, text, at)")
    NOTES.put(view, [Owned(**OTTER, text=str(n), at=NOW + n) for n in range(3)])
    entries = NOTES.own_entries(Draft(view, OWN_ID, NOW))
    assert [entry.text for entry in entries] == ["2", "1"]
    assert NOTES.has_pressing(view, since=NOW + 2)
    assert not NOTES.has_pressing(view, since=NOW + 3)

    document = SimpleNamespace(clone=PEER_ID, notes=entries)
    NOTES.put(view, NOTES.rows_from(Arrival(view, document, OWN_ID, NOW)))
    NOTES.drop_aged(view, NOW + limits.DAY + 2)
    query = "SELECT clone, text FROM notes ORDER BY clone, text"
    assert view.db.tuples(query) == [("", "2"), (PEER_ID, "1"), (PEER_ID, "2")]
    NOTES.erase(view, PEER_ID)
    assert view.db.tuples(query) == [("", "2")]


@pytest.mark.parametrize(
    ("state", "is_pressing"), [("open", True), ("unmerged", False), ("released", False)]
)
def test_only_an_open_edit_is_pressing_and_keeps_its_session_for_good(view, state, is_pressing):
    view.sessions.put([Session(**OTTER, started=NOW, seen=NOW, live_until=NOW)])
    view.edits.put([Edit(**OTTER, path="a.py", state=state, at=NOW)])
    assert any(section.has_pressing(view, since=NOW) for section in SECTIONS) == is_pressing
    tidy_view(view, NOW + limits.HISTORY_KEPT + 1)
    assert bool(view.edits.own()) == bool(view.sessions.own()) == (state == "open")


def test_an_overlap_notice_within_the_clone_is_not_published(view):
    view.disclosure.allow_paths(["a.py"], NOW)
    overlap = {"to_session": "heron", "path": "a.py", "cause": "overlap", "at": NOW}
    notices = [OverlapNotice(**OTTER, **overlap, to_clone=clone) for clone in ("", PEER_ID)]
    view.edits.put_overlap_notices(notices)
    [section] = (section for section in SECTIONS if section.row is OverlapNotice)
    assert [e.to_clone for e in section.own_entries(Draft(view, OWN_ID, NOW))] == [PEER_ID]
