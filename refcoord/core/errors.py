"""Expected failures and the exit codes that report them."""

DONE = 0
ERROR = 1
USAGE = 2
REFUSED = 3
UNCONFIRMED = 4


class RefcoordError(Exception):
    """A failure that the user can act on. Its message names the cause and the next step."""

    exit_code = ERROR


class UsageError(RefcoordError):
    """An argument that cannot mean anything."""

    exit_code = USAGE


class RefusedError(RefcoordError):
    """Someone else's work is in the way."""

    exit_code = REFUSED


class UnconfirmedError(RefcoordError):
    """The remote has not agreed to something that needs its word."""

    exit_code = UNCONFIRMED


class GitError(RefcoordError):
    """A git command failed."""


class OldGitError(RefcoordError):
    """Git is too old. Unlike a `GitError`, it says nothing about the repository."""


class RemoteError(RefcoordError):
    """The remote did not answer, or failed in a way that may pass."""


class PushDeniedError(RemoteError):
    """The remote does not let this clone write the refs."""


class DamagedViewError(Exception):
    """The view is unsound or gone. Not for the user to act on: it gets rebuilt."""
