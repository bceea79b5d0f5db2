"""The shell commands that this clone's sessions are running, or have run lately."""

from __future__ import annotations

from refcoord.core import limits
from refcoord.core.model import Actor, Struct
from refcoord.system import fast
from refcoord.view.database import Database

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_COLUMNS = (
    "session session_kind subagent tree call_id script started ended is_reported effects stamps"
)
_SELECT = "SELECT rowid, * FROM commands WHERE tree = ? AND "
_SCRIPT_CHARS = 20_000


class Effects(Struct):
    """What a command line is known to do in one worktree. Paths start at its root."""

    # The files and folders that it writes by name.
    named: list[str]
    # The text of its inline scripts, each with the folder where it runs.
    inline: list[tuple[str, str]]
    # Whether it runs git or a fixer, which the session knows may take its lines away.
    may_remove_lines: bool = False
    # What it names to `git add`.
    added: Sequence[str] = ()


class Command(Struct):
    rowid: int = 0
    session: str
    session_kind: str
    subagent: str
    tree: str
    call_id: str
    script: str
    started: float
    ended: float | None = None
    # Whether the client said that it ended. If not, it may never have run.
    is_reported: bool = False
    # As JSON: its `Effects`, and the stamp of each file that was dirty before it.
    effects: str
    stamps: str

    @property
    def actor(self) -> Actor:
        return Actor(session=self.session, kind=self.session_kind, subagent=self.subagent)

    def known_effects(self) -> Effects:
        named, inline, may_remove_lines, added = fast.loads(self.effects)
        return Effects(named=named, inline=inline, may_remove_lines=may_remove_lines, added=added)


class Commands(Struct):
    db: Database

    def start(
        self,
        actor: Actor,
        tree: str,
        call: tuple[str, str],
        effects: Effects,
        stamps: dict[str, str],
        now: float,
    ) -> None:
        """Record a command. `call` is the client's id for it, and its text."""
        call_id, script = call
        command = Command(
            session=actor.session,
            session_kind=actor.kind,
            subagent=actor.subagent,
            tree=tree,
            call_id=call_id,
            script=_storable(script),
            started=now,
            effects=fast.dumps(
                [effects.named, effects.inline, effects.may_remove_lines, effects.added]
            ),
            stamps=fast.dumps(stamps),
        )
        self.db.put("commands", _COLUMNS, [command])

    def find(self, actor: Actor, tree: str, call_id: str, script: str) -> Command | None:
        """Find the command whose end a client reports: by its id, or else by its text."""
        query = f"""{_SELECT} (session, subagent, call_id) = (?, ?, ?) AND NOT is_reported
            AND (call_id != '' OR ended IS NULL AND (script = ? OR ?))
            ORDER BY script != ?, started"""
        text = _storable(script)
        # Our own hook rewrites a command that calls refcoord, for a client without ids.
        values = (actor.session, actor.subagent, call_id, text, "refcoord" in text, text)
        return next(iter(self.db.rows(Command, query, tree, *values)), None)

    def running(self, session: str, tree: str) -> list[Command]:
        return self.db.rows(Command, _SELECT + "ended IS NULL AND session = ?", tree, session)

    def running_at(self, moment: float, tree: str) -> list[Command]:
        query = _SELECT + "(ended IS NULL OR ended >= ?) AND started BETWEEN ? AND ?"
        return self.db.rows(Command, query, tree, moment, moment - limits.COMMAND_RUNS, moment)

    def subagent_running(self, word: str, session: str, tree: str, now: float) -> str:
        """The subagent whose command is doing what `word` says. "" if none, or if it is unclear.

        A command's environment names only its session.
        """
        own = [command for command in self.running_at(now, tree) if command.session == session]
        likeliest = [command for command in own if word in command.script] or own
        subagents = {command.subagent for command in likeliest}
        return subagents.pop() if len(subagents) == 1 else ""

    def set_stamps(self, command: Command, stamps: dict[str, str]) -> None:
        command.stamps = fast.dumps(stamps)
        self.db.run("UPDATE commands SET stamps = ? WHERE rowid = ?", command.stamps, command.rowid)

    def end(self, command: Command, now: float) -> None:
        # One that is closed unreported may still report, and then needs its stamps.
        stamps = "{}" if command.is_reported else command.stamps
        statement = "UPDATE commands SET (ended, is_reported, stamps) = (?, ?, ?) WHERE rowid = ?"
        with self.db:
            self.db.run(statement, now, command.is_reported, stamps, command.rowid)
            old = (command.tree, now - limits.DAY)
            self.db.run("DELETE FROM commands WHERE tree = ? AND ended < ?", *old)


def _storable(script: str) -> str:
    return script[:_SCRIPT_CHARS].encode(errors="replace").decode()
