"""Giving lines their owners from evidence that comes later: a rename, or a transcript."""

from refcoord.lines.apply import apply_edit
from refcoord.lines.formatting import without_layout
from refcoord.lines.owners import UNOWNED, Owners, certainty, is_certain, uncertain
from refcoord.lines.rebase import rebase
from refcoord.lines.replay import FileOwnership
from refcoord.lines.weave import ADDED, REMOVED, Weave, committed_text, runs, working_text


def follow_rename(old: FileOwnership, new: FileOwnership, mover: Owners, since: float) -> None:
    """Keep the owners of lines that moved to a new name, and count none of them as lost."""
    for loss in list(old.losses):
        if working_text(lost := loss.load_weave()) == working_text(new.weave) or loss.at >= since:
            new.weave = _restore_owners(new.weave, lost, mover)
            old.losses.remove(loss)


def credit_written_lines(weave: Weave, session: str, written: str) -> Weave:
    """Give a session the unowned stretches that show its text. The rest are only presumed its."""
    texts = {without_layout(line) for line in written.split("\n") if any(map(str.isalnum, line))}
    result = list(weave)
    for start, end in runs(weave):
        stretch = weave[start:end]
        is_shown = any(text in without_layout(line[1]) for line in stretch for text in texts)
        owner = (session if is_shown else uncertain(session),)
        result[start:end] = [(m, text, owner if o == (UNOWNED,) else o) for m, text, o in stretch]
    return result


def _restore_owners(weave: Weave, earlier: Weave, overriding: Owners) -> Weave:
    """Give changes back to whoever had them in `earlier`, if that is better known.

    Changes put down to `overriding` count as doubtful too.
    """
    remembered = rebase(apply_edit(earlier, working_text(weave), (UNOWNED,)), committed_text(weave))
    # The two agree on both texts, so each side's lines pair up in order.
    added = iter(
        [owners if mark == ADDED else () for mark, _, owners in remembered if mark != REMOVED]
    )
    removed = iter(
        [owners if mark == REMOVED else () for mark, _, owners in remembered if mark != ADDED]
    )
    result: Weave = []
    for mark, text, owners in weave:
        if_added = next(added) if mark != REMOVED else ()
        if_removed = next(removed) if mark != ADDED else ()
        was = if_added or if_removed
        is_overridden = owners == overriding and any(map(is_certain, was)) and UNOWNED not in was
        is_better = owners and was and (certainty(was) > certainty(owners) or is_overridden)
        result.append((mark, text, was if is_better else owners))
    return result
