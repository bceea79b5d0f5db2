"""What people and agents are told. A refusal names who, what, why, since when, and what next."""

from __future__ import annotations

from refcoord.core.hints import PATHS_IN_A_HINT, Hints
from refcoord.core.model import (
    HERE,
    MERGE_CONFLICT,
    ON_REMOTE,
    OPEN,
    PERSON,
    RELEASED,
    Claim,
    Edit,
    Ending,
    OverlapNotice,
    Owned,
    Target,
)
from refcoord.core.paths import FEATURE, FOLDER, normalize, same_target
from refcoord.core.policy import is_live
from refcoord.core.text import plain, quoted, shell_word, span


def target_name(target: Target) -> str:
    if target.kind == FEATURE:
        return f"feature {plain(target.text)}"
    return plain(target.text) + ("/" if target.kind == FOLDER else "")


def owner(thing: Owned) -> str:
    """Name an owner, as in `"Ada" (session calm-otter, another clone, branch fix/login)`."""
    facts = [
        thing.session_kind != PERSON and f"session {thing.session}",
        {HERE: "this clone", ON_REMOTE: "pushed"}.get(thing.clone, "another clone"),
        thing.branch and f"branch {shell_word(thing.branch)}",
        thing.new_key and "new key",
    ]
    return f"{quoted(thing.person or 'you')} ({', '.join(fact for fact in facts if fact)})"


def claim_facts(claim: Claim, now: float) -> str:
    left = span(claim.deadline - now)
    expiry = f"expires in {left}" if is_live(claim, now) else "expired"
    reason = f"; their reason: {quoted(claim.reason)}" if claim.reason else ""
    return f"claimed by {owner(claim)} {span(now - claim.created)} ago, {expiry}{reason}"


def claimed(path: str, claim: Claim, now: float) -> str:
    exact = normalize(path) == normalize(claim.text)
    place = "is" if exact else f"is under {target_name(claim.target)},"
    return f"{plain(path)} {place} {claim_facts(claim, now)}."


def listing(lines: list[str], most: int = 10) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"And {len(lines) - most} more."]


def conflicts(found: list[tuple[Target, Claim]], now: float) -> str:
    lines = [
        f"{target_name(target)} "
        + ("is" if same_target(target, claim.target) else f"overlaps {target_name(claim.target)},")
        + f" {claim_facts(claim, now)}."
        for target, claim in found
    ]
    return "\n".join(listing(lines))


def ways_past_claim(hints: Hints, targets: list[Target]) -> str:
    features = [f" --feature {shell_word(t.text)}" for t in targets if t.kind == FEATURE]
    paths = [target.text for target in targets if target.kind != FEATURE]
    claim = "claim" + "".join(features)
    return (
        "Work on something else, or wait for the release: "
        + hints.command(claim + " --wait", *paths)
        + "\nOnly if a person decides to take it over: "
        + hints.command(claim + " --force -m 'the reason'", *paths)
    )


def ways_to_commit_the_rest(
    hints: Hints, barred: list[str], rest: list[str], *, by_path: bool
) -> str:
    """Say how to commit the files that were not refused.

    `by_path` is for `refcoord commit`, which goes by paths and not by the index.
    """
    if by_path:
        command = hints.command("commit -m 'the message'", *rest[:PATHS_IN_A_HINT])
        return f"\nTo commit the rest: {command}" if rest else ""
    unstage = hints.git("reset --quiet", *barred[:PATHS_IN_A_HINT])
    return f"\nTo commit the rest, unstage these and commit without -a: {unstage}"


def ways_past_inbox(hints: Hints, path: str) -> str:
    return (
        f"Undo that, and queue the change instead: {hints.command('inbox add --help')}\n"
        "A person who is restructuring the file on purpose commits it with: "
        + hints.command("inbox restructure -m 'the reason'", path)
    )


def being_edited(edit: Edit, tree: str, now: float) -> str:
    who = owner(edit) if not edit.subagent else f"a running subagent of {owner(edit)}"
    place = ""
    if edit.clone == HERE:
        place = " in this working tree" if edit.tree == tree else " in another worktree"
    return (
        f"{plain(edit.path)} has uncommitted changes by {who}{place}, "
        f"last made {span(now - edit.at)} ago."
    )


def ways_past_lock(hints: Hints, path: str) -> str:
    return f"Leave it until that work is committed. To check: {hints.command('who', path)}"


def missing_work(edit: Edit, now: float) -> str:
    released = "released their claim, with the work" if edit.state == RELEASED else "has it"
    if edit.state == OPEN:
        lacks, state = "lacks", "left it uncommitted"
    elif edit.commit_id:
        lacks, state = "lacks", f"{released} in commit {edit.commit_id[:10]}"
    else:
        # It may have been pushed since its clone last synced, and there is nothing to know it by.
        lacks, state = "may lack", f"{released} in a commit that was not yet pushed"
    return (
        f"{plain(edit.path)} was changed by work that this branch {lacks}: "
        f"{owner(edit)} {state}, {span(now - edit.at)} ago."
    )


def conflict_allowed(path: str, claim: Claim, now: float) -> str:
    return f"{claimed(path, claim, now)} It is in conflict, so resolve it; they will be told."


def auto_claimed(path: str) -> str:
    return f"{plain(path)} is an exclusive path. This session holds it until it is committed."


def inherited(path: str, session: str) -> str:
    return (
        f"Session {session} has ended and left a claim on {plain(path)} behind. "
        "The claim is now this session's."
    )


def taken_over(claim: Claim, takeover: Ending) -> str:
    how = "after it expired" if takeover.cause == "expired" else "by force"
    reason = f"; their reason: {quoted(takeover.reason)}" if takeover.reason else ""
    return (
        f"Your claim on {target_name(claim.target)} was ended {how} by {owner(takeover)}{reason}."
    )


def outranked(claim: Claim, winner: Claim, now: float) -> str:
    return (
        f"You do not hold {target_name(claim.target)}: "
        f"{target_name(winner.target)} is {claim_facts(winner, now)}."
    )


def lapsed(claim: Claim) -> str:
    return f"Your claim on {target_name(claim.target)} expired and was dropped."


def overlap_notice(notice: OverlapNotice) -> str:
    if notice.cause == MERGE_CONFLICT:
        deed = f"is resolving a merge conflict in {plain(notice.path)}, which you have claimed"
    else:
        deed = f"is also changing {plain(notice.path)}, which you have changed"
    return f"{owner(notice)} {deed}."


def old_view(fetched: float, failure: str, now: float) -> str:
    age = f"is {span(now - fetched)} old" if fetched else "has never been fetched"
    return (
        f"The view of other clones {age}, so a newer claim may be missed ({plain(failure, 200)}). "
        "To try again: refcoord sync"
    )


def clock_is_off(error: float) -> str:
    return (
        f"This machine's clock is about {span(abs(error))} {'ahead of' if error > 0 else 'behind'} "
        "the other clones', so expired claims are taken over only with --force. Set the clock."
    )


def could_not_check(cause: str, refused: bool) -> str:
    outcome = "refused it (guard.on_error)" if refused else "let it pass"
    return f"could not check this and {outcome}: {plain(cause, 400)}"


def read_only(denial: str, prefix: str) -> str:
    branches = (
        ""
        if prefix.startswith("refs/heads/")
        else 'If the host accepts only branches, set prefix = "refs/heads/coord" under [sync] in '
        ".refcoord/config.toml. "
    )
    return (
        f"The remote refuses this clone's pushes to {prefix}/ ({plain(denial, 200)}). "
        "Others' claims are still enforced, but this clone's own are unpublished. "
        f"{branches}To try again: refcoord sync"
    )


def last_good_settings(error: str) -> str:
    return f"{error} Until then the last good settings apply."


def skipped(ref: str, name: str, problem: str) -> str:
    place = ref if ref.endswith(name) else f"{ref}/{name}"
    return f"the record {quoted(plain(place, 80))} was skipped ({problem})"


def unlisted(email: str) -> str:
    return f"the records of {quoted(email)} do not count: the roster does not list their key"


def from_the_future(email: str) -> str:
    return f"the records of {quoted(email)} are not enforced: they are dated far in the future"


NOT_LISTED = (
    "The roster does not list this account's key, so others ignore its claims. Add the output of "
    "`refcoord key` to .refcoord/allowed_signers on the default branch."
)
RUN_INIT = (
    "This repository uses refcoord. Others' claims are enforced here, but they cannot see this "
    "clone's work until the user runs `refcoord init` (or `refcoord init --observe` to keep it so)."
)
