"""Random edits and commits by several sessions, through the real operations and real git."""

import os
import random
import time
from contextlib import suppress
from unittest.mock import patch

import pytest

from refcoord.actions.commit import Request, commit_changes
from refcoord.clone.clone import open_around
from refcoord.clone.context import Context
from refcoord.clone.sessions import touch_session
from refcoord.core.errors import RefcoordError
from refcoord.core.model import Caller
from refcoord.lines.record import after_edit, before_edit
from tests.support.interleaving import Source, functions
from tests.support.sharing import dirty, stored


@pytest.mark.parametrize("seed", range(5))
def test_each_commit_holds_exactly_its_sessions_lines(solo, seed):
    chance, sources = random.Random(seed), {"one.c": Source(), "two.c": Source()}
    solo.commit({path: source.text() for path, source in sources.items()})
    solo.run("rm", "-r", ".git/hooks")  # they only cost time here
    with patch.dict(os.environ, solo.machine.env, clear=True):
        clone = open_around(str(solo.path))
        callers = [Caller(name=name, client="claude") for name in "abcdef"[: 2 + seed % 5]]
        actors = [touch_session(clone, caller, time.time()) for caller in callers]

        def commit(actor):
            with suppress(RefcoordError):  # it may have nothing to commit
                commit_changes(context_of(clone, actor), Request("Work"))
            for path, source in sources.items():
                assert functions(stored(solo, path)) == functions(source.text([actor.session]))
                assert solo.read(path) == source.text()
                source.commit(actor.session)

        for _ in range(30):
            actor, path = chance.choice(actors), chance.choice(list(sources))
            if chance.random() < 0.2:
                commit(actor)
                continue
            sources[path].change(actor.session, chance)
            before_edit(context_of(clone, actor), path, None)
            solo.write(path, sources[path].text())
            after_edit(
                context_of(clone, actor),
                path,
                None,
            )
        for actor in actors:
            commit(actor)
    assert dirty(solo) == ""


def context_of(clone, actor):
    return Context(clone=clone, actor=actor, now=time.time(), folder=clone.tree.root)
