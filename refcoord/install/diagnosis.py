"""What `doctor`'s examinations report, and the decoy that they try the guards on."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from refcoord.clone.clone import Clone
from refcoord.core.errors import REFUSED
from refcoord.core.model import NAMED, TERMINAL, Claim
from refcoord.core.paths import FILE
from refcoord.git.run import Git
from refcoord.protocol.records import Signer
from refcoord.view.records import Ledger

OK, NOTE, PROBLEM = "ok", "note", "problem"
DECOY_PATH = "refcoord-doctor-probe"

_DECOY_CLONE = "doctor"

# Each is a status and its detail.
Findings = Iterator[tuple[str, str]]


@dataclass
class Diagnosis:
    subject: str
    status: str
    detail: str


def run_in_shell(git: Git, command: str, stdin: str = "") -> str:
    """Run a command in git's own shell, which every system has, and as no agent's session."""
    git = git.using(REFCOORD_SESSION=TERMINAL)
    alias = ("-c", f"alias.refcoord-doctor=!{command}", "refcoord-doctor")
    return git.raw(*alias, stdin=stdin.encode(), ok=(0, REFUSED)).decode(errors="replace").strip()


@contextmanager
def decoy_claim(clone: Clone) -> Iterator[None]:
    """Hold a claim on the decoy for a clone that does not exist, so nothing publishes it."""
    now = int(time.time())
    decoy = Claim(
        clone=_DECOY_CLONE,
        session="doctor",
        session_kind=NAMED,
        id="0" * 12,
        kind=FILE,
        text=DECOY_PATH,
        counter=0,
        created=now,
        renewed=now,
        expires=now + 30,
        deadline=now + 30,
    )
    Ledger(clone.db).note_signer(_DECOY_CLONE, Signer("doctor", "", ""), now)
    Ledger(clone.db).mark_listed(_DECOY_CLONE)
    clone.claims.put([decoy])
    try:
        yield
    finally:
        Ledger(clone.db).forget_clone(_DECOY_CLONE)
