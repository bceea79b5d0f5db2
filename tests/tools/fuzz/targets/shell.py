"""The command line in a hook payload. It is parsed, and never run."""

import json
import shlex
from pathlib import Path
from unittest.mock import patch

from refcoord.shell import bash, globs, plan

PAYLOADS = Path(__file__).parents[3] / "fixtures/payloads"
FOLDER = "/nowhere/shop"
WORDS = ["git ", "sed -i ", "rm -rf ", "mv ", "cp ", "tee ", "cd ", "pushd ", "popd", "bash -c "]
WORDS += ["xargs ", "find . ", "env ", "sudo ", " && ", " | ", " > ", "$(", "${", "<<E\n", "{a,b}"]
WORDS += ["for a in b c; do ", "; done", "a=$a$a;", " --", "$'", "eval ", "perl -pi -e ", "dd of="]


def seeds():
    for file in sorted(PAYLOADS.glob("*/*.json")):
        arguments = json.loads(file.read_bytes()).get("tool_input")
        command = arguments.get("command") if isinstance(arguments, dict) else None
        if isinstance(command, str):
            yield command.encode()
    yield b'for f in a "b c"; do (cd src && sed -i s/a/b/ "$f" 2>&1 | tee -a ${f}.log); done'
    yield b"x=1 git -C src -c a=b reset --hard; find . -name a -exec rm {} +; cp -t d a/{b,c}*"


def check(data):
    script = data.decode(errors="replace")
    # The fuzzer must not wander over this machine's files, or ask git about its aliases.
    with (
        patch.object(globs.glob, "iglob", lambda *_, **__: ()),
        patch.object(plan, "_files_under", lambda _: []),
        patch.object(plan, "_expand_alias", lambda *_: ""),
    ):
        plan.plans_by_worktree(script, FOLDER)
        if script.isprintable():
            # However odd a word is, quoting makes it one word that stands for itself.
            [command] = bash.steps_of(f"rm {shlex.quote(script)}", FOLDER)
            assert command.words == ["rm", script]
            # And it hides no command that follows.
            _, last = bash.steps_of(f"echo a {shlex.quote(script)}; rm b", FOLDER)
            assert last.words == ["rm", "b"]
