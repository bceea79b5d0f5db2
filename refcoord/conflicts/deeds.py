"""What a branch does that can clash with other files than its own (spec M11, M12).

Each change to a file is read once, and what it does is kept in the view.
"""

from __future__ import annotations

import os

from refcoord.conflicts import names, sequences
from refcoord.conflicts.scene import Scene
from refcoord.core import limits
from refcoord.core.errors import GitError
from refcoord.core.paths import is_storable
from refcoord.core.policy import is_free
from refcoord.core.work import Change, Work
from refcoord.git.graph import changes_in
from refcoord.git.history import AS_FAR_AS_KNOWN

# A folder and a number, a folder and a parent, or a language and a name.
Key = tuple[str, str]
# Some work from a commit on: that commit, its tip, and the worktree whose files go beyond the tip.
Stretch = tuple[str, str, str | None]

_FILES_PER_CALL = 200
# If more files than these hold a name, nobody looks whether it is only in their comments.
_HOLDERS_READ = 20


class Deeds:
    """What one stretch of work does, and in which files."""

    def __init__(self, stretch: Stretch) -> None:
        self.since, self.tip, self.tree = stretch
        # The content of each uncommitted file.
        self.working: dict[str, str] = {}
        self.added: set[str] = set()
        self.steps: dict[Key, dict[str, sequences.Step]] = {}
        self.parents: dict[Key, list[str]] = {}
        self.removed: dict[Key, str] = {}
        # For each language, each file with the names that it starts to use and to bind.
        self._names: dict[str, list[tuple[str, str, str]]] = {}
        self._used: dict[str, set[str]] = {}

    def add_file(self, path: str) -> None:
        self.added.add(path)
        if step := sequences.step_of(path):
            self.steps.setdefault((step.folder, step.number), {})[path] = step

    def add_facts(self, path: str, facts: str) -> None:
        language = names.language_of(path)
        removed, bound, used, parents = facts.split("\n")
        self.removed.update({(language, name): path for name in removed.split()})
        self._names.setdefault(language, []).append((path, used, bound))
        for parent in parents.split():
            self.parents.setdefault((path.rpartition("/")[0], parent), []).append(path)

    def users_of(self, language: str, name: str) -> list[str]:
        """The files that start to use a name, unless this work gives it a meaning of its own."""
        files = self._names.get(language, [])
        if language not in self._used:
            self._used[language] = {word for _, used, _ in files for word in used.split()}
        if name not in self._used[language] or any(name in bound.split() for *_, bound in files):
            return []
        return [path for path, used, _ in files if name in used.split()]


class Reader:
    """Works out deeds, and asks git about whole trees, each thing once."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._clone = scene.clone
        self._deeds: dict[Stretch, Deeds] = {}

    def stretch_of(self, work: Work, since: str) -> Stretch:
        return since, work.tip, work.tree if self._scene.uncommitted(work) else None

    def deeds(self, stretches: list[Stretch]) -> dict[Stretch, Deeds]:
        new = [Deeds(stretch) for stretch in dict.fromkeys(stretches) if stretch not in self._deeds]
        committed = self._committed({f"{d.since} {d.tip}" for d in new if d.since != d.tip})
        sources = []
        for deeds in new:
            changes = self._with_uncommitted(deeds, committed.get(f"{deeds.since} {deeds.tip}", []))
            for change in changes:
                if not change.old:
                    deeds.add_file(change.path)
            code = [change for change in changes if names.language_of(change.path)]
            sources += [(deeds, _question(c), c) for c in code[: limits.FILES_READ_FOR_NAMES]]
        facts = self._facts({question: change for _, question, change in sources})
        for deeds, question, change in sources:
            if question in facts:
                deeds.add_facts(change.path, facts[question])
        self._deeds |= {(deeds.since, deeds.tip, deeds.tree): deeds for deeds in new}
        return {stretch: self._deeds[stretch] for stretch in stretches}

    def entries(self, commit: str, folder: str) -> list[str]:
        """The names in a commit's folder."""
        question = f"entries {commit} {folder}"
        answer = self._clone.branches.answers([question]).get(question)
        if answer is None:
            place = ("-z", "--full-tree", "--name-only", f"{commit}:{folder}")
            listing = self._clone.git.raw("ls-tree", *place, ok=AS_FAR_AS_KNOWN)
            answer = listing.decode(errors="replace").replace("\0", "/")
            self._clone.branches.keep_answers({question: answer}, self._scene.now)
        return answer.split("/")

    def holders(self, deeds: Deeds, language: str, name: str) -> set[str] | None:
        """The files whose code has a name once this work is done. None if that cannot be known."""
        question = f"holders {deeds.tip} {language} {name}"
        answer = self._clone.branches.answers([question]).get(question)
        if answer is None:
            try:
                answer = "\n".join(self._search(deeds.tip, language, name))
            except GitError:  # a partial clone lacks some of the files
                return None
            self._clone.branches.keep_answers({question: answer}, self._scene.now)
        committed = set(filter(None, answer.split("\n"))).difference(deeds.working)
        return committed.union(self._holding(deeds.working, language, name))

    def _search(self, commit: str, language: str, name: str) -> list[str]:
        options = ("-lzIwF", "--full-name", "--no-color", "--no-recurse-submodules", "-e", name)
        listing = os.fsdecode(self._clone.git.raw("grep", *options, commit, "--", ok=(0, 1)))
        found = (entry.partition(":")[2] for entry in listing.split("\0")[:-1])
        paths = [p for p in found if names.language_of(p) == language and is_storable(p)]
        if len(paths) > _HOLDERS_READ:
            return paths
        return self._holding(self._scene.contents.in_commit(commit, paths), language, name)

    def _holding(self, files: dict[str, str], language: str, name: str) -> list[str]:
        code = {path: blob for path, blob in files.items() if names.language_of(path) == language}
        data = self._scene.contents.read(code.values())
        texts = {p: (data.get(blob) or b"").decode(errors="replace") for p, blob in code.items()}
        return [p for p, t in texts.items() if name in t and name in names.names_in(language, t)]

    def _committed(self, spans: set[str]) -> dict[str, list[Change]]:
        found = {span: self._clone.branches.changes_in(span) for span in spans}
        for change in changes_in(self._clone.git, [span for span in spans if not found[span]]):
            if is_storable(change.path):
                found[change.span].append(change)
        return found

    def _with_uncommitted(self, deeds: Deeds, committed: list[Change]) -> list[Change]:
        scene = self._scene
        changes = {change.path: change for change in committed}
        if deeds.tree is not None and (work := scene.checked_out(deeds.tree)):
            paths = [
                path
                for path in sorted(scene.uncommitted(work))
                if names.language_of(path) or sequences.step_of(path)
            ]
            deeds.working = scene.content_of(work, paths)
            for path, old in scene.contents.in_commit(deeds.since, paths).items():
                changes[path] = Change(span="", path=path, old=old, new=deeds.working[path])
        settings = self._clone.settings
        return [c for c in changes.values() if c.old != c.new and not is_free(c.path, settings)]

    def _facts(self, changes: dict[str, Change]) -> dict[str, str]:
        """What each change does. One whose content this clone lacks is left out."""
        facts = self._clone.branches.answers(list(changes))
        unknown = [(question, c) for question, c in changes.items() if question not in facts]
        for start in range(0, len(unknown), _FILES_PER_CALL):
            some = unknown[start : start + _FILES_PER_CALL]
            data = self._scene.contents.read(blob for _, c in some for blob in (c.old, c.new))
            found = {
                question: _read(change, data[change.old], data[change.new])
                for question, change in some
                if change.old in data and change.new in data
            }
            self._clone.branches.keep_answers(found, self._scene.now)
            facts |= found
        return facts


def _question(change: Change) -> str:
    return f"change {change.old} {change.new} {change.path}"


def _read(change: Change, old: bytes | None, new: bytes | None) -> str:
    """Four lines of words: the names removed, bound and used, and a new migration's parents."""
    if old is None or new is None or max(len(old), len(new)) > limits.BYTES_READ_FOR_NAMES:
        old = new = b""
    before, after = old.decode(errors="replace"), new.decode(errors="replace")
    language = names.language_of(change.path)
    is_new_python = language == "python" and not change.old
    parents = sequences.parents_in(change.path, after) if is_new_python else []
    groups = (*names.compare(language, before, after), set(parents))
    return "\n".join(" ".join(sorted(words)) for words in groups)
