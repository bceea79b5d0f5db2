"""Finding successive real changes to one file that git can apply apart from each other."""

import random
import re
import subprocess
from dataclasses import dataclass, field

SUFFIXES = (".py", ".go", ".ts", ".tsx")
_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True, order=True)
class Hunk:
    """The base's lines `[start, end)` become `lines`."""

    start: int
    end: int
    lines: tuple = field(compare=False)
    # Orders insertions at one place.
    rank: int = 0


@dataclass
class Case:
    path: str
    commits: list
    base: list
    # Each commit's change to the base, as git's diff has it.
    changes: list

    def text(self, hunks):
        lines = list(self.base)
        for hunk in sorted(hunks, reverse=True):
            lines[hunk.start : hunk.end] = hunk.lines
        return b"".join(lines)


def find_cases(repository, scratch, most, kind):
    """Draw pairs and triples, the same on every run. No change to a file is used twice."""
    chance = random.Random(0)
    windows = []
    for path, changes in _changes_by_file(repository).items():
        while len(changes) > 1:
            size = chance.choice((2, 2, 3))
            windows.append((path, changes[:size]))
            changes = changes[size:]
    chance.shuffle(windows)
    cases = []
    reader = ["git", "-C", repository, "cat-file", "--batch"]
    with subprocess.Popen(reader, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as blobs:
        for path, changes in windows:
            if len(cases) == most:
                break
            versions = [(commit, _read(blobs, a), _read(blobs, b)) for commit, a, b in changes]
            if case := KINDS[kind](path, versions, scratch):
                cases.append(case)
    return cases


def _git(folder, *arguments):
    return subprocess.run(["git", "-C", folder, *arguments], capture_output=True)


def _changes_by_file(repository):
    options = ("--reverse", "--topo-order", "--no-merges", "--no-renames", "--diff-filter=M")
    log = _git(repository, "log", *options, "--raw", "--no-abbrev", "--format=%h")
    if log.returncode:
        raise SystemExit(f"{repository}: {log.stderr.decode().strip()}")
    found = {}
    for line in filter(None, log.stdout.decode().splitlines()):
        facts, _, path = line.partition("\t")
        if not path:
            commit = line
        elif path.endswith(SUFFIXES):
            found.setdefault(path, []).append((commit, *facts.split()[2:4]))
    return found


def _read(blobs, blob):
    """A blob's content. A partial clone may lack it, and it then counts as empty."""
    blobs.stdin.write(f"{blob}\n".encode())
    blobs.stdin.flush()
    size = blobs.stdout.readline().split()[-1]
    return blobs.stdout.read(int(size) + 1)[:-1] if size.isdigit() else b""


def _apart(path, versions, scratch):
    """The changes that `git merge-file` applies to the first one's base, alone and together."""
    base = together = versions[0][1]
    case = Case(path, [], split_lines(base), [])
    for commit, before, after in versions:
        alone = _merge(scratch, base, before, after) if before and after else None
        merged = alone and alone != base and _merge(scratch, together, base, alone)
        if not merged:
            continue
        hunks = _diff(scratch, base, alone)
        earlier = [hunk for change in case.changes for hunk in change]
        is_apart = set(hunks).isdisjoint(earlier) and case.text(earlier + hunks) == merged
        if hunks and is_apart:
            case.commits.append(commit)
            case.changes.append(hunks)
            together = merged
    return case if len(case.changes) > 1 else None


def _touching(path, versions, scratch):
    """Two changes with no line between them. Git will not merge those, so its diffs say where."""
    (first, base, middle), (second, before, after) = versions[:2]
    if not (base and after and middle == before) or _merge(scratch, base, before, after):
        return None
    earlier = _diff(scratch, base, middle)
    later = [_on_base(hunk, earlier) for hunk in _diff(scratch, middle, after)]
    if not (earlier and later and all(later)):
        return None
    case = Case(path, [first, second], split_lines(base), [earlier, later])
    return case if case.text(earlier + later) == after else None


def _on_base(hunk, earlier):
    """The hunk as it would be without the earlier ones. None if it is on their lines."""
    shift = 0
    for other in earlier:
        start = other.start + shift
        if hunk.end <= start:
            return Hunk(
                hunk.start - shift, hunk.end - shift, hunk.lines, -1 if hunk.end == start else 1
            )
        if hunk.start < start + len(other.lines):
            return None
        shift += len(other.lines) - (other.end - other.start)
    return Hunk(hunk.start - shift, hunk.end - shift, hunk.lines, 1)


KINDS = {"apart": _apart, "touching": _touching}


def _merge(scratch, ours, base, theirs):
    if ours == base:
        return theirs
    for name, content in (("ours", ours), ("base", base), ("theirs", theirs)):
        (scratch / name).write_bytes(content)
    merged = _git(scratch, "merge-file", "-p", "ours", "base", "theirs")
    return None if merged.returncode else merged.stdout


def _diff(scratch, old, new):
    (scratch / "old").write_bytes(old)
    (scratch / "new").write_bytes(new)
    patch = _git(scratch, "diff", "--no-index", "--no-color", "--no-ext-diff", "-U0", "old", "new")
    lines = split_lines(new)
    hunks = []
    for numbers in _HUNK.findall(patch.stdout):
        at, count, new_at, new_count = (int(number or 1) for number in numbers)
        start = at - 1 if count else at
        hunks.append(Hunk(start, start + count, tuple(lines[new_at - 1 : new_at - 1 + new_count])))
    return hunks


def split_lines(content):
    return re.findall(rb"[^\n]*\n|[^\n]+", content)
