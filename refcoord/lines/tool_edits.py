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

    def applied_to(self, text: list[str], seen: list[str]) -> list[str] | None:
        """What the edit made of a text on its way to `seen`. None if its lines have changed.

        The text may hold other changes, which a whole-file write replaced only if it came later.
        """
        if self.after is None or text == self.before:
            return self.after
        merges = (
            diff.merge(self.before, text, self.after),
            diff.merge(self.before, self.after, text),
        )
        outcomes = [merged for merged in merges if merged is not None]
        if self.hunks is None:
            outcomes.append(self.after)
        return min(outcomes, key=lambda outcome: _distance(outcome, seen), default=None)


def _distance(one: list[str], other: list[str]) -> int:
    return len(one) + len(other) - 2 * len(diff.matches(one, other))
