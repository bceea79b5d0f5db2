"""Working out each branch's own commits, files and standing, after some have moved (spec M4)."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.conflicts.contents import Contents
from refcoord.conflicts.standing import judge_against_targets
from refcoord.conflicts.tips import Tips, pushed_tips
from refcoord.core import limits
from refcoord.core.paths import wildcard_match
from refcoord.core.work import DELETED, LOCAL, MIRRORED, PUSHED, SQUASHED, Work
from refcoord.git import graph
from refcoord.git.config import GitConfig
from refcoord.git.history import reachable_from
from refcoord.git.run import Git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def survey(clone: Clone, tips: Tips, contents: Contents, now: float) -> None:
    """Bring the view's branches up to date. Only files of spans that are new are listed."""
    config = GitConfig(clone.git)
    remote = config.code_remote()
    tracked = tips.tracked(remote)
    pushed = code_branches(clone, pushed_tips(clone.state.remote_branches, tracked))
    previous = clone.branches.all()
    # Remembering a deleted branch tells that a local copy or a presence of it is out of date.
    deleted = tracked | {work.branch: work.tip for work in previous if work.source == PUSHED}
    deleted = {name: tip for name, tip in deleted.items() if name not in pushed}
    heads = [checkout.head for checkout in tips.checkouts]
    commits = {*heads, *(tip for tip, _ in tips.refs.values()), *pushed.values(), *deleted.values()}
    described = graph.describe_tips(clone.git, commits)
    # A tip that could not be downloaded yet gives way to the user's older copy.
    pushed = {n: tip if tip in described else tracked.get(n, tip) for n, tip in pushed.items()}

    default = clone.default_branch(config).name
    on_remote = _shared_tips(clone, default, pushed, described)
    shared = on_remote or _shared_tips(clone, default, tips.local(), described)
    found = _local_works(tips, described) + [
        _work(PUSHED, name, tip, described[tip])
        for name, tip in (deleted | pushed).items()
        if name not in shared and tip in described
    ]
    works, skipped = _newest(found, now)
    works = _placed(clone.git, works, shared, previous) if shared else []

    known = clone.branches.known_spans()
    spans = {work.span for work in works if work.commits}
    spans |= {work.gain for work in works if work.tree is not None and work.base != work.target_tip}
    changes = graph.changes_in(clone.git, sorted(spans - known))
    for work in works:
        if work.source == PUSHED and work.branch in deleted:
            work.standing = DELETED
    judge_against_targets(clone, contents, works, previous, changes)
    _note_mirrors(works, lambda branch: tips.was_pushed(branch, remote) and branch not in pushed)
    with clone.db:
        clone.branches.replace(works, changes)
        clone.state.branches_skipped = skipped + clone.state.branches_left
        clone.state.code_remote = remote if on_remote else ""


def is_shared(clone: Clone, branch: str, default: str) -> bool:
    patterns = clone.settings.guard.shared_branches
    return branch == default or any(wildcard_match(pattern, branch) for pattern in patterns)


def code_branches(clone: Clone, tips: dict[str, str]) -> dict[str, str]:
    """Leave out the coordination refs, which some hosts accept only as branches."""
    prefix = clone.settings.sync.prefix + "/"
    return {name: tip for name, tip in tips.items() if not f"refs/heads/{name}".startswith(prefix)}


def _shared_tips(
    clone: Clone, default: str, tips: dict[str, str], described: dict[str, graph.Tip]
) -> dict[str, str]:
    """The shared ones among these branches, the default first."""
    names = sorted(tips, key=lambda name: (name != default, name))
    return {n: tips[n] for n in names if tips[n] in described and is_shared(clone, n, default)}


def _local_works(tips: Tips, described: dict[str, graph.Tip]) -> list[Work]:
    local = tips.local()
    trees = {checkout.branch: checkout.tree.name for checkout in tips.checkouts}
    places = [(branch, tip, trees.get(branch)) for branch, tip in local.items()]
    places += [("", c.head, c.tree.name) for c in tips.checkouts if c.branch not in local]
    return [
        _work(LOCAL, n, tip, described[tip], tree) for n, tip, tree in places if tip in described
    ]


def _work(source: str, branch: str, tip: str, last: graph.Tip, tree: str | None = None) -> Work:
    return Work(
        source=source,
        branch=branch,
        tip=tip,
        tree=tree,
        commits="",
        base=tip,
        target="",
        target_tip="",
        person=last.person,
        email=last.email,
        at=last.at,
    )


def _newest(works: list[Work], now: float) -> tuple[list[Work], int]:
    """Keep what is checked out and the newest recent branches, and count those left out."""
    recent = [work for work in works if work.tree is None and now < work.at + limits.HISTORY_KEPT]
    recent.sort(key=lambda work: -work.at)
    names = list(dict.fromkeys(work.branch for work in recent))
    followed = set(names[: limits.BRANCHES_FOLLOWED])
    kept = [work for work in works if work.tree is not None]
    return kept + [work for work in recent if work.branch in followed], len(names) - len(followed)


def _placed(
    git: Git, works: list[Work], shared: dict[str, str], previous: list[Work]
) -> list[Work]:
    """Give each branch its commits, base and target. One of another history is left out."""
    parents = graph.commits_beyond(git, {work.tip for work in works}, shared.values())
    order = {commit: number for number, commit in enumerate(parents)}
    bases = {(work.tip, work.commits): work.base for work in previous}
    for work in works:
        own, boundary = _walk(work.tip, parents)
        work.commits = " ".join(sorted(own, key=order.__getitem__))
        if len(boundary) > 1:  # it has merged its target, so the newest one counts
            known = bases.get((work.tip, work.commits))
            work.base = known or git.maybe("merge-base", work.tip, *shared.values()) or ""
        else:
            work.base = next(iter(boundary), "")
        if work.branch in shared:
            work.target, work.target_tip = work.branch, shared[work.branch]
    for number, (name, tip) in enumerate(shared.items(), start=1):
        if not (waiting := [work for work in works if work.base and not work.target]):
            break
        wanted = {work.base for work in waiting}
        inside = wanted if number == len(shared) else reachable_from(git, [tip], wanted)
        for work in waiting:
            if work.base in inside:
                work.target, work.target_tip = name, tip
    return [work for work in works if work.base and (work.commits or work.tree is not None)]


def _walk(tip: str, parents: dict[str, list[str]]) -> tuple[set[str], set[str]]:
    """The commits among `parents` that a tip has, and the first ones beyond them."""
    own: set[str] = set()
    boundary = set()
    waiting = [tip]
    while waiting:
        commit = waiting.pop()
        if commit not in parents:
            boundary.add(commit)
        elif commit not in own:
            own.add(commit)
            waiting += parents[commit]
    return own, boundary


def _note_mirrors(works: list[Work], has_lost_upstream: Callable[[str], bool]) -> None:
    """Let a local branch that adds nothing to its pushed copy share that copy's fate."""
    copies = {work.branch: work for work in works if work.source == PUSHED}
    for work in works:
        if work.source != LOCAL or work.standing == SQUASHED:
            continue
        copy = copies.get(work.branch)
        if copy and work.tip in copy.commits:
            work.standing = copy.standing if copy.standing in (DELETED, SQUASHED) else MIRRORED
        elif not copy and work.tree is None and has_lost_upstream(work.branch):
            work.standing = DELETED
