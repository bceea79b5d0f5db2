"""Finding out whether each guard really fires here, and what to do where one does not."""

import json
import os
import shlex
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from refcoord.errors import REFUSED, RefcoordError
from refcoord.install.client_settings import CLIENTS, Scope, hooks_disabled_by, installed_command
from refcoord.install.git_hooks import git_hook_problems
from refcoord.ops.sync import NO_REMOTE, READ_ONLY, Plan, sync
from refcoord.rules.model import NAMED, TERMINAL, Claim
from refcoord.rules.paths import FILE
from refcoord.rules.records import Signer
from refcoord.storage.account import account_path
from refcoord.storage.clone import OBSERVER, Clone, is_coordinated
from refcoord.storage.git import Git
from refcoord.storage.git_config import GitConfig
from refcoord.storage.interpreter import python_command
from refcoord.storage.keys import account_key
from refcoord.storage.ledger import Ledger
from refcoord.storage.transport import Attendance
from refcoord.storage.worktree import Worktree

OK, NOTE, PROBLEM = "ok", "note", "problem"

_DECOY_CLONE, _DECOY_PATH = "doctor", "refcoord-doctor-probe"


@dataclass
class Diagnosis:
    subject: str
    status: str
    detail: str


def examine(tree: Worktree, attendance: Attendance) -> list[Diagnosis]:
    if not is_coordinated(tree):
        return [Diagnosis("set-up", PROBLEM, "refcoord is not set up here. Run `refcoord init`.")]
    clone = Clone(tree)
    examinations = {
        "settings": _settings(clone),
        "identity": _identity(clone),
        "remote": _remote(clone, attendance),
        "git hooks": _git_hooks(clone),
        **{client: _client(clone, client) for client in CLIENTS},
    }
    found = []
    for subject, findings in examinations.items():
        try:
            for status, detail in findings:
                found.append(Diagnosis(subject, status, detail))
        except RefcoordError as error:
            found.append(Diagnosis(subject, PROBLEM, str(error)))
    return found


def _settings(clone: Clone) -> Iterator[tuple[str, str]]:
    if clone.config_error:
        raise clone.config_error
    yield OK, "The settings are valid."


def _identity(clone: Clone) -> Iterator[tuple[str, str]]:
    if not clone.publishes:
        by_choice = os.path.exists(clone.tree.state_path(OBSERVER))
        yield NOTE if by_choice else PROBLEM, "This clone publishes nothing. Run `refcoord init`."
        return
    name, email = GitConfig(clone.git).author()
    account_key()
    key = account_path("key")
    if sys.platform != "win32" and os.stat(key).st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        yield PROBLEM, f"Others can read the key. Run: chmod 600 {shlex.quote(key)}"
    yield OK, f"Records are signed as {name} <{email}>."


def _remote(clone: Clone, attendance: Attendance) -> Iterator[tuple[str, str]]:
    outcome = sync(clone, Plan(thorough=True), attendance)
    if outcome.failure:
        yield (
            PROBLEM,
            f"Cannot sync: {outcome.failure}. Make `git fetch` work, then run `refcoord sync`.",
        )
    elif outcome.mode == NO_REMOTE:
        yield OK, "There is no remote, so claims hold between this clone's sessions."
    elif outcome.mode == READ_ONLY:
        yield NOTE, clone.db.get("denial")
    else:
        yield OK, f"{clone.settings.sync.prefix}/* is in sync."
    for warning in outcome.warnings:
        yield NOTE, warning
    if not clone.settings.sync.background:
        yield NOTE, "sync.background is off: edits are published only by commands."


def _git_hooks(clone: Clone) -> Iterator[tuple[str, str]]:
    if problems := git_hook_problems(clone.tree):
        yield from ((PROBLEM if clone.publishes else NOTE, problem) for problem in problems)
        return
    with _decoy_claim(clone) as scratch:
        git = clone.git.using(GIT_INDEX_FILE=os.path.join(scratch, "index"))
        git.succeeds("read-tree", "HEAD")
        blob = git.text("hash-object", "--stdin")
        git.raw(
            "update-index", "--add", "--info-only", "--cacheinfo", f"100644,{blob},{_DECOY_PATH}"
        )
        said = _shell(git, shlex.join([*python_command("refcoord.hook"), "pre-commit"]) + " 2>&1")
    if _DECOY_PATH in said:
        yield OK, "Git runs refcoord on commit and push, and a claimed file was refused."
    else:
        yield PROBLEM, f"A commit of a claimed file was not refused. {said}"


def _client(clone: Clone, client: str) -> Iterator[tuple[str, str]]:
    commands = {scope: installed_command(client, scope, clone.tree) for scope in Scope}
    command = next(filter(None, commands.values()), None)
    if not command:
        yield PROBLEM, f"The hooks are missing or outdated. Run `refcoord init --client {client}`."
        return
    if disabler := hooks_disabled_by(client, clone.tree):
        yield PROBLEM, f"disableAllHooks is set. Remove it from {disabler}."
    if not (commands[Scope.CLONE] or commands[Scope.USER]):
        yield NOTE, "An agent started in a subdirectory is not guarded. Run `refcoord init`."
    payload = {
        "hook_event_name": "PreToolUse",
        "session_id": "doctor",
        "agent_id": "doctor",
        "cwd": clone.tree.root,
        "tool_name": "Write",
        "tool_input": {"file_path": clone.tree.absolute(_DECOY_PATH)},
    }
    with _decoy_claim(clone):
        said = _shell(clone.git, command, json.dumps(payload))
    if '"deny"' in said:
        yield OK, "The installed hook refused a write to a claimed file."
    else:
        yield (
            PROBLEM,
            f"The installed hook let a claimed file be written. Run `refcoord init`. {said}",
        )


def _shell(git: Git, command: str, stdin: str = "") -> str:
    """Run a command in git's own shell, which every system has, and as no agent's session."""
    git = git.using(REFCOORD_SESSION=TERMINAL)
    alias = ("-c", f"alias.refcoord-doctor=!{command}", "refcoord-doctor")
    return git.raw(*alias, stdin=stdin.encode(), ok=(0, REFUSED)).decode(errors="replace").strip()


@contextmanager
def _decoy_claim(clone: Clone) -> Iterator[str]:
    """A claim by a clone that does not exist, so nothing publishes it. Yields a scratch folder."""
    now = int(time.time())
    decoy = Claim(
        clone=_DECOY_CLONE,
        session="doctor",
        session_kind=NAMED,
        id="0" * 12,
        kind=FILE,
        text=_DECOY_PATH,
        counter=0,
        created=now,
        renewed=now,
        expires=now + 30,
        deadline=now + 30,
    )
    Ledger(clone.db).note_signer(_DECOY_CLONE, Signer("doctor", "", ""), now)
    clone.db.run("UPDATE clones SET listed = 1 WHERE id = ?", _DECOY_CLONE)
    clone.claims.put([decoy])
    try:
        with tempfile.TemporaryDirectory() as scratch:
            yield scratch
    finally:
        clone.db.run("DELETE FROM claims WHERE clone = ?", _DECOY_CLONE)
        clone.db.run("DELETE FROM clones WHERE id = ?", _DECOY_CLONE)
