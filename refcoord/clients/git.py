"""One call from git: a hook's name and input in, an exit code out."""

from __future__ import annotations

import os
import sys
import time

from refcoord.clients.registry import caller_from_environment
from refcoord.clone.clone import open_around
from refcoord.clone.context import Context
from refcoord.clone.sessions import touch_session
from refcoord.core import limits, messages
from refcoord.core.errors import DONE, ERROR, REFUSED, USAGE
from refcoord.core.model import Verdict
from refcoord.git.run import Git, inherited_locators
from refcoord.git.worktree import find_worktree
from refcoord.guards import commit as commit_guard
from refcoord.guards.commit import after_commit
from refcoord.guards.findings import describe_finding
from refcoord.guards.push import Update, before_push
from refcoord.sync.retry import with_sound_view
from refcoord.system.paths import real_path
from refcoord.system.streams import prepare_output

_LOCAL_HOOKS = ("pre-commit", "prepare-commit-msg", "post-commit", "pre-push")


def answer_git(hook: str) -> int:
    prepare_output()
    if hook == "pre-receive":
        return _on_the_server()
    if hook not in _LOCAL_HOOKS:
        _say(["refcoord-hook is run by git and by coding clients. You may want: refcoord --help"])
        return USAGE
    lines = _input() if hook == "pre-push" else []
    try:
        verdict = with_sound_view(
            lambda: _in_a_clone(hook, lines, time.time()),
            lambda: [find_worktree(real_path(os.getcwd()))],
        )
    except Exception as error:
        from refcoord.clone.faults import could_not_check

        verdict = could_not_check(error, os.getcwd(), may_refuse=hook != "post-commit")
    _say([verdict.refusal, *verdict.notes])
    return REFUSED if verdict.refusal else DONE


def _in_a_clone(hook: str, lines: list[list[str]], now: float) -> Verdict:
    clone = open_around(os.getcwd())
    if clone is None:
        return Verdict(notes=[])
    actor = touch_session(clone, caller_from_environment(), now)
    # Git runs a hook at the root, and says where the user stands.
    folder = os.path.normpath(os.path.join(clone.tree.root, os.environ.get("GIT_PREFIX", "")))
    context = Context(clone=clone, actor=actor, now=now, folder=folder)
    git = Git(clone.tree.root, inherited_locators())
    if hook == "pre-commit":
        verdict = commit_guard.first_check(context, git)
    elif hook == "prepare-commit-msg":
        verdict = commit_guard.last_check(context, git)
    elif hook == "pre-push":
        updates = [Update(ref=ref, old=old, new=new) for *_, new, ref, old in lines]
        verdict = before_push(context, updates)
    else:
        after_commit(context)
        verdict = Verdict(notes=[])
    if hook in ("pre-commit", "pre-push"):
        verdict.notes += clone.sessions.take_notices(actor.session, limits.CONTEXT_CHARS)
        if clone.config_error:
            verdict.notes.append(messages.last_good_settings(str(clone.config_error)))
    clone.db.trim_log()
    return verdict


def _on_the_server() -> int:
    from refcoord.clone.faults import describe
    from refcoord.guards.ci import check_received

    try:
        updates = [Update(ref=ref, old=old, new=new) for old, new, ref in _input()]
        report = check_received(Git(os.getcwd(), inherited_locators()), updates)
    except Exception as error:
        _say([f"cannot check this push: {describe(error)}"])
        return ERROR
    facts = [describe_finding(finding, time.time()) for finding in report.findings]
    _say([*messages.listing(facts, most=50), *report.warnings])
    if report.violations:
        _say(
            ["this push is refused. Push again after the release. To see the claims: refcoord who"]
        )
    return REFUSED if report.violations else DONE


def _input() -> list[list[str]]:
    # Split as bytes: a branch's name may hold Unicode spaces.
    return [[*map(os.fsdecode, line.split())] for line in sys.stdin.buffer]


def _say(texts: list[str]) -> None:
    sys.stderr.writelines(f"refcoord: {text}\n" for text in texts if text)
