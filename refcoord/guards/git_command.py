"""What an agent's git commands meet before they run (spec L9, L10)."""

from __future__ import annotations

import os

from refcoord.clone.clone import open_around
from refcoord.clone.context import Context
from refcoord.core.model import Verdict
from refcoord.git.status import dirty_files
from refcoord.guards import foreign_commits
from refcoord.guards.rehearsal import git_for, not_coming_back, rehearse, staging_words
from refcoord.lines import messages
from refcoord.shell.git_threats import DISCARD, SWITCH, Threat, is_commit, threat_of
from refcoord.shell.plan import GitCall
from refcoord.shell.tools import UNKNOWN
from refcoord.system.paths import real_path

# What these would harm depends on what is staged.
_GO_BY_THE_INDEX = ("checkout", "clean", "reset", "restore", "rm", "stash")


class GitGuard:
    """Judges the git calls of one command line in one worktree."""

    def __init__(self, context: Context, dirty: set[str]) -> None:
        self._context = context
        self._dirty = dirty
        self.verdicts: list[Verdict] = []
        # The dirty files that the calls are known to change.
        self.changed: list[str] = []

    def judge(self, calls: list[GitCall]) -> None:
        calls = [call for call in calls if os.path.isdir(call.folder)]
        for number, call in enumerate(calls):
            earlier = calls[:number]
            name = call.command.name
            self._meet_rewrite(call, earlier)
            if self._dirty and (threat := self._threat(call, earlier)):
                paths = sorted(self._dirty if threat.paths is None else self._dirty & threat.paths)
                self._meet(self._context, name, threat, paths)
                if threat.harm != SWITCH and not threat.spares_unowned:
                    self.changed += paths
            if name == "worktree":
                self._meet_removal(call)
            if name in ("commit", "push"):
                from refcoord.guards.hookless import stand_in_for_hooks

                self.verdicts.append(stand_in_for_hooks(self._context, earlier, call))

    def _threat(self, call: GitCall, earlier: list[GitCall]) -> Threat | None:
        """What a call would harm once the earlier calls have staged their files.

        `git add -A && git stash` hides more than `git stash` would now.
        """
        clone = self._context.clone
        command = call.command
        if command.name not in _GO_BY_THE_INDEX or not any(map(staging_words, earlier)):
            return threat_of(command, git_for(call, clone.git), clone.branch)
        from refcoord.git.index import draft_index

        with draft_index(clone.tree) as draft:
            rehearse(draft, earlier)
            return threat_of(command, git_for(call, draft), clone.branch)

    def _meet(self, context: Context, name: str, threat: Threat, paths: list[str]) -> None:
        if not paths:
            return
        from refcoord.guards.foreign_lines import changes_in_the_way, obstacles_that_stop
        from refcoord.lines.obstacles import of_sessions

        hints = context.hints
        now = context.now
        found = changes_in_the_way(context, paths)
        found = of_sessions(found) if threat.spares_unowned else found
        if found and threat.returns_over:
            from refcoord.git.index import draft_index

            with draft_index(context.clone.tree) as draft:
                stuck = not_coming_back(draft, set(paths), threat.returns_over)
            found = [obstacle for obstacle in found if obstacle.path in stuck]
        if found := obstacles_that_stop(context, threat.harm, found):
            advice = messages.work_apart(hints, context.actor.session)
            if not threat.spares_unowned:
                advice = f"{messages.name_own_files(hints)}\n{advice}"
            self._refuse(messages.threat(f"git {name}", threat.harm, advice, found, now))

    def _meet_removal(self, call: GitCall) -> None:
        """Judge `git worktree remove --force`, which destroys the work in another tree."""
        arguments = call.command.arguments
        action, place, *_ = [*arguments.all_operands, UNKNOWN, UNKNOWN]
        if action == "remove" and arguments.has("-f --force") and UNKNOWN not in place:
            root = real_path(call.folder, place)
            if (other := open_around(root)) and other.tree.root == root:
                threat = Threat(harm=DISCARD, paths=None)
                self._meet(
                    self._context.in_clone(other),
                    "worktree remove",
                    threat,
                    sorted(dirty_files(other.git)),
                )

    def _meet_rewrite(self, call: GitCall, earlier: list[GitCall]) -> None:
        clone = self._context.clone
        name = call.command.name
        arguments = call.command.arguments
        moves_head = len(arguments.operands) == 1 and not arguments.after_dashes
        is_head_new = any(step.command.name == "commit" for step in earlier)
        if name == "commit" and arguments.has("--amend") and not is_head_new:
            revisions = ["-1", "HEAD"]
        elif name == "reset" and moves_head and is_commit(clone.git, arguments.operands[0]):
            revisions = ["HEAD", "--not", arguments.operands[0]]
        else:
            return
        makers = foreign_commits.makers(clone, clone.git, revisions)
        self._refuse(foreign_commits.stop_once(self._context, "rewrite", makers))
        if name == "reset" and not arguments.has("--hard --merge --keep"):
            self._reopen_own(revisions, makers)

    def _reopen_own(self, revisions: list[str], makers: dict[str, str]) -> None:
        """Count as the session's what a reset turns from its own commits back into changes."""
        git = self._context.clone.git
        names = self._context.actor.names
        own = {commit for commit, maker in makers.items() if maker in names}
        if not own:
            return

        def files_of(commits: set[str]) -> set[str]:
            options = ("--stdin", "-r", "-z", "--no-commit-id", "--name-only", "--no-renames")
            listed = "".join(f"{commit}\n" for commit in commits).encode()
            return set(git.fields("diff-tree", *options, stdin=listed))

        others = set(git.text("rev-list", *revisions, "--").split()) - own
        self.changed += sorted(files_of(own) - files_of(others))

    def _refuse(self, refusal: str) -> None:
        self.verdicts.append(Verdict(refusal=refusal, notes=[]))
