"""The `commit` command."""

import codecs
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from refcoord.cli.call import Call, Result
from refcoord.cli.claims import published
from refcoord.cli.lines import Paths, targets_of
from refcoord.core.errors import UsageError
from refcoord.core.text import count, quoted, shell_word
from refcoord.system.paths import native

if TYPE_CHECKING:
    from refcoord.actions.commit import Committed, Request
    from refcoord.lines.question import QuestionError

_STANDARD_INPUT = "-"
_CLASHING_OPTIONS = (
    ("--message", "--file"),
    ("--with", "--without"),
    ("--all", "--with"),
    ("--all", "--without"),
    ("--all", "--branch"),
    ("--amend", "--branch"),
)


def commit(
    call: Call,
    paths: Paths = None,
    messages: Annotated[
        list[str] | None,
        typer.Option("--message", "-m", metavar="MSG", help="Each makes a paragraph."),
    ] = None,
    message_file: Annotated[
        str,
        typer.Option("--file", "-F", metavar="FILE", help="Read the message here; - is stdin."),
    ] = "",
    take: Annotated[
        bool, typer.Option("--with", help="Take the changes that it asks about.")
    ] = False,
    leave: Annotated[
        bool, typer.Option("--without", help="Leave the changes that it asks about.")
    ] = False,
    amend: Annotated[bool, typer.Option("--amend", help="Replace the last commit.")] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Everyone's changes, if the person asks for that.")
    ] = False,
    release: Annotated[
        bool, typer.Option("--release", help="Also release the claims on them.")
    ] = False,
    branch: Annotated[
        str,
        typer.Option(metavar="NAME", help="Move the lines to this branch, off the default one."),
    ] = "",
) -> Result:
    """Commit this session's lines, and leave everyone else's as they are."""
    from refcoord.actions.commit import Request, commit_changes
    from refcoord.lines.answers import Answer
    from refcoord.lines.question import QuestionError

    given = {"--message": messages, "--file": message_file, "--with": take, "--without": leave}
    given |= {"--amend": amend, "--all": everything, "--branch": branch}
    for one, other in _CLASHING_OPTIONS:
        if given[one] and given[other]:
            raise UsageError(f"{one} and {other} do not go together. Leave one out.")
    message = _read_message(message_file) if message_file else "\n\n".join(messages or [])
    if not message.strip() and (messages or message_file or not amend):
        raise UsageError("the message is empty. Give one with -m or -F.")
    request = Request(
        message=message,
        targets=targets_of(call, paths),
        branch=branch,
        answer=Answer.WITH if take else Answer.WITHOUT if leave else None,
        amend=amend,
        everything=everything,
    )
    try:
        done = commit_changes(call.context_for_work(), request)
    except QuestionError as question:
        words = _words_to_repeat(request, paths or [], message_file, release=release)
        return _asked(call, question, words)
    return _committed(call, done, amend=amend, release=release)


def _read_message(source: str) -> str:
    """Read a message as editors and shells save it. Windows PowerShell writes UTF-16."""
    try:
        if source == _STANDARD_INPUT:
            content = sys.stdin.buffer.read()
        else:
            with open(native(source), "rb") as file:
                content = file.read()
        is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = content.decode("utf-16" if is_wide else "utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read {quoted(source)}: {error.strerror}.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(f"the message in {quoted(source)} is not text. Save it as UTF-8.")
    return text.replace("\r\n", "\n")


def _words_to_repeat(
    request: "Request", paths: list[str], message_file: str, *, release: bool
) -> list[str]:
    """The arguments that make the same commit. Standard input cannot be read a second time."""
    words = []
    if message_file not in ("", _STANDARD_INPUT):
        words += ["-F", message_file]
    elif request.message:
        for paragraph in request.message.strip("\n").split("\n\n"):
            words += ["-m", paragraph]
    if request.amend:
        words.append("--amend")
    if release:
        words.append("--release")
    if request.branch:
        words += ["--branch", request.branch]
    return words + [f"./{path}" if path.startswith("-") else path for path in paths]


def _asked(call: Call, error: "QuestionError", words: list[str]) -> Result:
    from refcoord.lines import question

    context = call.context()
    rest = " ".join(map(shell_word, [*words, "--json"] if call.as_json else words))
    ways = {way: context.hints.command(f"commit --{way} {rest}") for way in ("with", "without")}
    lines = [
        str(error),
        *question.describe(context, error.doubts),
        f"To commit them too: {ways['with']}",
        f"To leave them uncommitted: {ways['without']}",
    ]
    if some := question.how_to_take_some(error.doubts, context.actor.names):
        lines.append(some)
    text = "\n".join(lines)
    data = {"error": text, "question": question.as_data(error.doubts, context.actor.names), **ways}
    return Result(text, data, error.exit_code, failed=True)


def _committed(call: Call, done: "Committed", *, amend: bool, release: bool) -> Result:
    call.notes += done.notes
    where = shell_word(done.branch) if done.branch else "the detached HEAD"
    files = count(len(done.paths), "file")
    text = f"Committed {files} to {where} as {done.commit[:10]}"
    if amend:
        text = f"Amended the last commit of {where} with {files}, as {done.commit[:10]}"
    data = {"commit": done.commit, "branch": done.branch, "files": done.paths}
    if not release:
        return Result(f"{text}.", data)
    from refcoord.actions.release import release_committed

    with call.network("Releasing") as network:
        claims, outcome = release_committed(call.context(), done.paths, network)
    text += f", and released {count(len(claims), 'claim')}"
    result = published(call, text, claims, outcome, confirmed=not (claims and outcome.unsent))
    result.data |= data
    return result
