"""The commands, against a bare remote on the same disk, as scenes for `interfaces`."""

import re
import shlex
from functools import partial
from itertools import count

from tests.tools.bench.shapes import CLIENT_OPTIONS, INBOX
from tests.tools.bench.timing import Case

FRAGMENT = "@@ section: Open\n- item {}\n"


def scenes(site):
    command = partial(_command, site)
    yield [command("--version", "", "refcoord")]
    yield [command("key", "", "ssh-ed25519")]
    claimed = shlex.quote(site.claimed_file)
    yield [command("who PATH --cached", claimed, "Peer", code=3)]
    yield [command("who PATH", claimed, "Peer", code=3)]
    for line in ("who", "list", "list --json", "log", "peers", "peers --json"):
        yield [command(line, "", "Peer")]
    yield [command("check", f"--base {site.base} --head {site.topic}", "1 commit: clear")]
    yield [command("sync", "", "live claims")]
    yield [command("prune", "", "Dropped 0")]
    yield [
        command("claim PATH", "plans/next.txt", "Claimed"),
        command("release PATH", "plans/next.txt", "Released"),
    ]
    yield [command("hotspots", "", "COMMITS")]
    yield [command("doctor", "", "ok")]
    yield from _tree_scenes(site)
    yield from _peer_scenes(site)
    yield from _inbox_scenes(site)


def last_scenes(site):
    """These change the clone for good, so they run once."""
    yield [_command(site, "worktree", "side plans/side.txt", "Opened")]
    yield [
        _command(site, "uninstall", "", "refcoord"),
        _command(site, "init", shlex.join(CLIENT_OPTIONS), "refcoord"),
    ]


def id_in(case):
    return re.search(r"\b[0-9a-f]{12}\b", case.said)[0]


def _command(site, title, arguments, expect, **options):
    """`arguments` may be a function. In the title, PATH only stands for them."""

    def line():
        given = arguments() if callable(arguments) else arguments
        return f"exec refcoord {title.replace('PATH', '')} {given}"

    return Case(f"`{title}`", site.tree, line, expect=expect, **options)


def _tree_scenes(site):
    command, tree, numbers = partial(_command, site), site.tree, count()
    yield [command("status", "", "(this session)", env=site.agent.env)]
    yield [command("diff", "", "+value = 1", env=site.agent.env)]
    author, file = tree.agent(), site.unused_file()
    by_author = partial(command, env=author.env)

    def change():
        tree.write(file, f"value = {next(numbers)}.0\n")

    def lose():
        tree.git("restore", file)

    yield [
        by_author("adopt PATH", shlex.quote(file), "in 1 file", before=change),
        by_author("rescue", "", "restored", before=lose),
        by_author("commit", "-m Change", "Committed 1 file"),
    ]


def _peer_scenes(site):
    command, numbers, agent = partial(_command, site), count(), site.tree.agent()
    name = agent.name
    summary = command(
        "announce", lambda: f"review 'Part {next(numbers)}'", "Announced", env=agent.env
    )
    yield [summary]
    send = command("send", f"{name} stop --path vendor", "Queued stop")
    yield [
        send,
        command("messages", "", "queued"),
        command("reply", lambda: f"{id_in(send)} Stopped", "Answered", env=agent.env),
        command("lift", lambda: id_in(send), "Lifted"),
    ]


def _inbox_scenes(site):
    command, tree, numbers = partial(_command, site), site.tree, count()

    def edit_by_hand():
        tree.write(INBOX, tree.read(INBOX) + f"- by hand {next(numbers)}\n")

    def undo_the_fold():
        tree.git("update-ref", "HEAD", "HEAD~")
        tree.git("checkout", "HEAD", "--", INBOX)

    add = command("inbox add", INBOX, "Queued", stdin=lambda: FRAGMENT.format(next(numbers)))
    fragment = partial(id_in, add)
    yield [
        add,
        command("inbox list", "", "queued"),
        command("inbox show", fragment, "@@ section"),
        command("inbox merge", "", "Folded 1 "),
        command("inbox requeue", fragment, "again", before=undo_the_fold),
        command("inbox drop", fragment, "Dropped 1 "),
    ]
    yield [command("inbox restructure", f"{INBOX} -m Tidy", "Committed", before=edit_by_hand)]
