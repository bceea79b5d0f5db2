"""Telling whether an edit that a tool announced has been made."""

from __future__ import annotations

from refcoord.core.model import Attribution, Struct
from refcoord.lines import diff
from refcoord.lines.traces import count_lines, share_shown, traces_between


class ToolEdit(Struct):
    """A change that an editing tool announced, and may not have made yet."""

    by: Attribution
    before: list[str]
    # None if it could not be foreseen.
    after: list[str] | None
    # None if the tool replaces the whole file.
    hunks: list[diff.Hunk] | None = None

    def is_made_between(self, text: list[str], seen: list[str]) -> bool:
        """Whether the file went from `text` to `seen` by this edit, perhaps among others."""
        if self.after is None or seen in (text, self.before):
            return False
        if seen == self.after:
            return True
        without, changed = count_lines(self.before), count_lines(self.after)
        traces = traces_between(without, changed, [*changed, *without])
        was_shown, is_shown = (share_shown(traces, count_lines(t)) > 0.5 for t in (text, seen))
        return is_shown and not was_shown

    def applied_to(self, text: list[str]) -> list[str] | None:
        """What the edit makes of a text. None if the lines that it quotes have changed."""
        if self.after is None or self.hunks is None:
            return self.after
        return diff.merge(self.before, text, self.after)
