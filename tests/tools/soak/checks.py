"""What must hold once the faults have stopped. Each check yields what is wrong."""

from collections import Counter

from tests.inbox.support import TARGET, states
from tests.tools.soak import history


def claims(members, accepted):
    yield from history.double_holders(accepted)
    for claim, cause in history.endings(accepted, members):
        if cause is None:
            yield f"nothing justifies the end of {claim}"
    ever_accepted = {name for state in accepted for name in state.standing}
    for member in members:
        for name in member.confirmed - ever_accepted:
            yield f"{member.machine.name} was told that {name} is confirmed, and it never was"


def view(member, members, last_state):
    listed = member.refcoord("list", "--cached", "--json").json["claims"]
    if differing := {claim["id"] for claim in listed} ^ last_state.standing.keys():
        yield f"its view and the remote differ on the claims {differing}"
    if unfinished := states(member):
        yield f"it has not seen these fragments land: {unfinished}"
    received = {text for (text,) in member.sql("SELECT text FROM messages")}
    for sender in members:
        for text, to in sender.messages.items():
            if to == member.machine.name and text not in received:
                yield f"it never got the message {text}"


def fragments(merger, members):
    lines = merger.git("show", f"HEAD:{TARGET}").out.splitlines()
    rows = Counter(line.split()[1] for line in lines if line.endswith("| item |"))
    trailers = merger.git("log", "--format=%(trailers:key=Refcoord-Fragment,valueonly)").out.split()
    for name, times in (rows + Counter(trailers)).items():
        if times > 1:
            yield f"the fragment {name} landed {times} times"
    for member in members:
        for name in member.fragments - rows.keys():
            yield f"the fragment {name} never landed"


def repository(member):
    for lock in member.path.glob(".git/**/*.lock"):
        # Those in refcoord's own folder stay: only a running process can hold one.
        if lock.parent.name != "refcoord":
            yield f"{lock} was left behind"
    for git_dir in (".git", ".git/refcoord/store"):
        member.git(f"--git-dir={git_dir}", "fsck", "--no-dangling")
    if (verdict := member.sql("PRAGMA integrity_check")) != [("ok",)]:
        yield f"its database is damaged: {verdict}"
    written = {name: versions for name, versions in member.versions.items() if versions}
    for line in member.git("status", "--porcelain", "--untracked-files=all").out.splitlines():
        if line[0] not in " ?" or line[3:] not in written:
            yield f"nobody made this change: {line}"
    committed = member.git("ls-files").out.split()
    for name, versions in written.items():
        if member.read(name) != versions[-1]:
            yield f"{name} is not what was last written"
        if name in committed:
            content = member.git("show", f"HEAD:{name}").out
            # A commit takes the session's own lines, and an unreported one may be nobody's.
            is_partial = name in member.unreported and _is_made_of(content, versions)
            if not (content in versions or is_partial):
                yield f"{name} was committed as it had never been written: {content!r}"


def _is_made_of(content, versions):
    lines = content.splitlines()
    return lines == [line for v in versions if (line := v.splitlines()[-1]) in lines]
