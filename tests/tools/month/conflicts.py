"""The month's conflicts between clones, and when the second writer could know of each."""

import math
from collections import defaultdict
from dataclasses import dataclass

from refcoord.conflicts.ranges import touching
from refcoord.core.work import Hunk


@dataclass
class Change:
    clone: str
    branch: str
    hunk: Hunk
    at: float
    # When a working peer has fetched the presence that tells of it.
    seen_at: float = math.inf


class Conflicts:
    def __init__(self):
        self._unmerged = defaultdict(list)
        # For each two branches and file, the first two changes that conflict.
        self._first = {}

    def note(self, path, change):
        for earlier in self._unmerged[path]:
            if earlier.clone != change.clone and touching([change.hunk], [earlier.hunk]):
                which = path, frozenset([earlier.branch, change.branch])
                self._first.setdefault(which, (earlier, change))
        self._unmerged[path].append(change)

    def forget(self, branch, paths):
        for path in paths:
            self._unmerged[path] = [c for c in self._unmerged[path] if c.branch != branch]

    def delays(self, within=math.inf):
        """How long after its write each conflict was known. 0 is a stop at the write."""
        return [
            max(earlier.seen_at - later.at, 0)
            for earlier, later in self._first.values()
            if later.at - earlier.at <= within
        ]
