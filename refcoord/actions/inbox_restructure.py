"""Committing an inbox file that a person has edited by hand, on purpose."""

from refcoord.actions.commit_builder import commit_lock, require_settled
from refcoord.actions.inbox_commit import InboxCommit
from refcoord.clone.context import Context
from refcoord.core.errors import RefcoordError, RefusedError
from refcoord.core.model import PERSON
from refcoord.core.text import plain
from refcoord.git.status import dirty_files
from refcoord.inbox.folds import RESTRUCTURE_TRAILER


def restructure(context: Context, path: str, reason: str) -> str:
    """Commit the file as a person has left it in the working tree."""
    clone = context.clone
    if context.actor.kind != PERSON:
        raise RefusedError(
            "only a person restructures an inbox file. Queue a fragment: "
            f"{context.hints.command('inbox add --help')}"
        )
    if not reason.strip():
        raise RefcoordError("the message is empty. Say why with -m.")
    with commit_lock(clone):
        require_settled(clone)
        if not dirty_files(clone.git, [path]):
            raise RefcoordError(f"{plain(path)} has no uncommitted changes. Edit it first.")
        builder = InboxCommit(context, branch=None, path=path, content=None)
        built = builder.build_or_refuse(f"{reason}\n\n{RESTRUCTURE_TRAILER}: {plain(path)}")
        builder.land_or_refuse(built)
    return built.commit
