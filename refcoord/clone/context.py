"""Who is acting, in which clone, and when: what nearly every guard and action starts from."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.core.model import Actor, Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from refcoord.core.hints import Hints


class Context(Struct):
    clone: Clone
    actor: Actor
    now: float
    # Where the actor's shell stands, and how it calls refcoord.
    folder: str
    program: str = "refcoord"

    @property
    def hints(self) -> Hints:
        """The spelling of suggested commands for this actor.

        Few hooks suggest one, so it loads late.
        """
        from refcoord.core.hints import hints_for

        return hints_for(self.folder, self.clone.tree.root, self.program)

    def at(self, now: float) -> Context:
        return self._with(now=now)

    def acting_as(self, actor: Actor) -> Context:
        return self._with(actor=actor)

    def in_clone(self, clone: Clone) -> Context:
        return self._with(clone=clone)

    def _with(self, **changes: Any) -> Context:
        return Context(**vars(self) | changes)
