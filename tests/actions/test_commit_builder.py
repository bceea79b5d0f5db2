"""What the builder offers beyond the commands that use it."""

import os
import time
from unittest.mock import patch

from refcoord.actions.commit import ShareCommit
from refcoord.actions.commit_builder import Author
from refcoord.clone.clone import open_around
from refcoord.clone.context import Context
from refcoord.core.model import PERSON, TERMINAL, Actor


def test_a_commit_can_take_other_parents_and_another_author(solo):
    solo.commit({"one.txt": "one\n"})
    solo.commit({"two.txt": "two\n"})
    (solo.path / "two.txt").write_text("two, mended\n")
    with patch.dict(os.environ, solo.machine.env, clear=True):
        clone = open_around(str(solo.path))
        actor = Actor(session=TERMINAL, kind=PERSON)
        context = Context(clone=clone, actor=actor, now=time.time(), folder=clone.tree.root)
        parent = clone.git.resolve("HEAD^")
        author = Author("Earlier Author", "earlier@example.com", "@1700000000 +0000")

        builder = ShareCommit(context, None, [])
        assert builder.land(builder.build("Mended", [], parents=[parent], author=author))

        made = clone.git.text("log", "-1", "--format=%P %an %ae %at %s")
        assert made == f"{parent} Earlier Author earlier@example.com 1700000000 Mended"
        assert clone.git.text("show", "HEAD:two.txt") == "two, mended"
        assert clone.git.text("status", "--porcelain", "two.txt") == ""
