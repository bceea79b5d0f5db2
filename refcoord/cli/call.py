"""One run of one command: who is calling, from where, and how the result is printed."""

from __future__ import annotations

import inspect
import json
import os
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from refcoord.clients.registry import caller_from_environment
from refcoord.clone.clone import Clone, is_coordinated
from refcoord.clone.context import Context
from refcoord.clone.sessions import recognise, touch_session
from refcoord.core import limits
from refcoord.core.errors import DONE, ERROR, RefcoordError
from refcoord.core.model import PERSON, Actor
from refcoord.core.text import shell_word
from refcoord.git.worktree import Worktree, find_worktree
from refcoord.sync.retry import with_sound_view
from refcoord.system.paths import real_path
from refcoord.view.database import MEMORY, Database

if TYPE_CHECKING:
    from refcoord.core.hints import Hints
    from refcoord.git.transport import NetworkOptions

SessionOption = Annotated[
    str | None, typer.Option("--session", metavar="NAME", help="Act as this session.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_REMOTE_TIMEOUT = 15


class Result:
    """What a command has to say. `text` is for people, `data` for `--json`."""

    def __init__(
        self, text: str, data: dict[str, Any], code: int = DONE, *, failed: bool = False
    ) -> None:
        self.text = text
        self.data = data
        self.code = code
        self.failed = failed


class Call:
    def __init__(self, session: str | None, as_json: bool) -> None:
        self.caller = caller_from_environment(session)
        self.as_json = as_json
        self.notes: list[str] = []
        self.session_option = session
        self.has_folder_option = False
        # From then on, running the command again might do something twice.
        self.has_begun_work = False

    @cached_property
    def folder(self) -> str:
        return real_path(os.getcwd())

    @cached_property
    def tree(self) -> Worktree:
        tree = find_worktree(self.folder)
        if tree is None:
            raise RefcoordError("this is not a git working tree. Run the command inside one.")
        return tree

    @cached_property
    def clone(self) -> Clone:
        if not is_coordinated(self.tree):
            raise RefcoordError("this repository is not set up. Run: refcoord init")
        clone = Clone(self.tree)
        if clone.config_error:
            raise clone.config_error
        return clone

    def keep_no_state(self) -> Clone:
        """Work on an empty view in memory, in a clone that need not be set up."""
        self.clone = Clone(self.tree, Database(MEMORY))
        if self.clone.config_error:
            raise self.clone.config_error
        return self.clone

    @cached_property
    def actor(self) -> Actor:
        return recognise(self.clone, self.caller)

    @property
    def hints(self) -> Hints:
        return self.context().hints

    def first_prompts(self) -> dict[str, str]:
        """How each of this clone's sessions began, if a person at a terminal is reading."""
        if self.caller.conversation or self.actor.kind != PERSON or not sys.stdout.isatty():
            return {}
        names = (session.session for session in self.clone.sessions.own())
        return {name: start for name in names if (start := self.clone.state.first_prompt(name))}

    def context(self) -> Context:
        session = f" --session {self.actor.session}" if self.session_option else ""
        folder = f" -C {shell_word(self.folder)}" if self.has_folder_option else ""
        return Context(
            clone=self.clone,
            actor=self.actor,
            now=time.time(),
            folder=self.folder,
            program=f"refcoord{folder}{session}",
        )

    def context_for_work(self) -> Context:
        """The context, with the calling session marked as at work."""
        self.touch_session()
        return self.context()

    def touch_session(self) -> Actor:
        """Mark the calling session as at work."""
        self.actor = touch_session(self.clone, self.caller, time.time())
        self.has_begun_work = True
        return self.actor

    @contextmanager
    def network(self, activity: str = "Talking to the remote") -> Iterator[NetworkOptions]:
        """Give the options for reaching the remote, and show a spinner on a terminal meanwhile."""
        from refcoord.git.transport import NetworkOptions

        if not sys.stderr.isatty():
            yield NetworkOptions(_REMOTE_TIMEOUT)
            return
        from rich.console import Console

        with Console(stderr=True).status(activity) as spinner:
            yield NetworkOptions(
                _REMOTE_TIMEOUT, before_prompt=spinner.stop if sys.stdin.isatty() else None
            )

    def closing_notes(self) -> list[str]:
        """The command's own notes, and whatever has been waiting for the calling session."""
        if "actor" not in vars(self):
            return list(dict.fromkeys(self.notes))
        clone = self.clone
        now = time.time()
        # On a disk that is full or read-only they wait, and the result still gets printed.
        with suppress(sqlite3.OperationalError):
            self.notes += clone.sessions.take_notices(self.actor.session, limits.CONTEXT_CHARS)
            session = clone.sessions.named(self.actor.session)
            # An agent gets directives from its hooks, whose output it cannot redirect.
            if clone.has_directives(now) and not (session and session.client):
                from refcoord.peers.deliver import deliver

                self.notes += deliver(clone, self.actor, now)
        return list(dict.fromkeys(self.notes))

    def close(self) -> None:
        vars(self).pop("actor", None)
        if clone := vars(self).pop("clone", None):
            clone.db.close()

    def finish(self, result: Result) -> None:
        notes = self.closing_notes()
        if self.as_json:
            print_json(result.data | {"notes": notes})
        else:
            if result.failed:
                print(f"refcoord: {result.text}", file=sys.stderr)
            elif result.text:
                print(result.text, flush=True)
            sys.stderr.writelines(f"note: {note}\n" for note in notes)
        if "clone" in vars(self):
            with suppress(OSError, sqlite3.OperationalError):
                self.clone.db.trim_log()
        raise typer.Exit(result.code)


def print_json(data: dict[str, Any]) -> None:
    # Indenting takes the slow encoder, and only a person needs it.
    print(json.dumps(data, indent=2 if sys.stdout.isatty() else None))


def command(function: Callable[..., Result]) -> Callable[..., None]:
    """Turn `function(call, ...)` into a typer command that takes `--session` and `--json`."""

    @wraps(function)
    def run(parse: typer.Context, session: str | None, as_json: bool, **arguments: Any) -> None:
        # Either option may also stand before the command's name.
        before = [level.params for level in (parse.parent, parse.find_root()) if level]
        session = next(filter(None, [session, *(params["session"] for params in before)]), None)
        call = Call(session, as_json or any(params["as_json"] for params in before))
        call.has_folder_option = bool(parse.find_root().params["folder"])
        call.finish(outcome_of(call, function, **arguments))

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = list(inspect.signature(function).parameters.values())[1:]
    shared = [
        inspect.Parameter("parse", keyword, annotation=typer.Context),
        inspect.Parameter("session", keyword, default=None, annotation=SessionOption),
        inspect.Parameter("as_json", keyword, default=False, annotation=JsonOption),
    ]
    run.__dict__["__signature__"] = inspect.Signature([*own, *shared])
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *shared]}
    return run


def outcome_of(call: Call, function: Callable[..., Result], **arguments: Any) -> Result:
    """Run a command. A failure is a result too."""

    def attempt() -> Result:
        if call.has_begun_work:
            raise RefcoordError(
                "this clone's view was damaged, and has been rebuilt. See whether the command "
                "took effect, and if not, run it again."
            )
        return function(call, **arguments)

    def closed_trees() -> list[Worktree | None]:
        call.close()  # Windows cannot replace a view that is open
        return [find_worktree(call.folder)]

    try:
        return with_sound_view(attempt, closed_trees)
    except Exception as error:
        from refcoord.clone.faults import describe

        text = describe(error)
        code = error.exit_code if isinstance(error, RefcoordError) else ERROR
        return Result(text, {"error": text}, code, failed=True)
