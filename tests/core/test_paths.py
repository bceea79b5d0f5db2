import re
import unicodedata
from functools import cache
from itertools import combinations, product

from hypothesis import given, settings
from hypothesis import strategies as st

from refcoord.core.model import Target
from refcoord.core.overlap import covered, overlap, overlapping_pairs
from refcoord.core.paths import FILE, FOLDER, GLOB, covers, index_key, normalize

# The model: a tree in which files, and only files, have an extension.
FOLDERS, FILES = ["a", "b", "ab"], ["a.c", "b.c", "ab.c", "a.h"]
TREE = [
    "/".join([*folders, file])
    for depth in range(4)
    for folders in product(FOLDERS, repeat=depth)
    for file in FILES
]
WILD = ["*", "**", "a*", "*b", "?", "A?"]


def targets(kind, inner, last):
    parts = st.tuples(st.lists(st.sampled_from(inner), max_size=2), st.sampled_from(last))
    return parts.map(lambda part: Target(kind=kind, text="/".join([*part[0], part[1]])))


TARGETS = (
    targets(FILE, FOLDERS, FILES)
    | targets(FOLDER, FOLDERS, FOLDERS)
    | targets(GLOB, FOLDERS + WILD, [*WILD, "*.c", "a*.h", "?.C"])
)


@cache
def files_under(text):
    def name(part):
        return re.escape(part).replace(r"\*", "[^/]*").replace(r"\?", "[^/]") + "/"

    pattern = "".join("(.*/)?" if part == "**" else name(part) for part in text.lower().split("/"))
    return {path for path in TREE if re.match(pattern, path + "/")}


@given(TARGETS)
def test_a_target_covers_what_the_model_says(target):
    assert {path for path in TREE if covers(target, path)} == files_under(target.text)


@given(st.lists(TARGETS, max_size=3))
def test_many_targets_cover_what_each_of_them_does(many):
    assert covered(TREE, many) == sorted({path for t in many for path in files_under(t.text)})


@settings(max_examples=500)
@given(TARGETS, TARGETS)
def test_overlap_never_under_reports_and_the_index_finds_it(one, other):
    assert overlap(one, other) == overlap(other, one)
    assert overlap(one, other) or not files_under(one.text) & files_under(other.text)
    shorter, longer = sorted(map(index_key, (one, other)), key=len)
    assert longer.startswith(shorter) or not overlap(one, other)


@given(st.lists(TARGETS | targets(FILE, FOLDERS, [*FOLDERS, "a*"]), max_size=12))
def test_the_sweep_finds_exactly_the_pairs_that_overlap(many):
    pairs = overlapping_pairs(enumerate(many), lambda *_: True)
    assert sorted(tuple(sorted((a, b))) for (a, _), (b, _) in pairs) == [
        (a, b) for a, b in combinations(range(len(many)), 2) if overlap(many[a], many[b])
    ]


@given(st.text(), st.sampled_from(["NFC", "NFD"]))
def test_a_name_is_the_same_in_any_unicode_form(name, form):
    assert normalize(unicodedata.normalize(form, name)) == normalize(name)


def test_a_pattern_built_to_backtrack_is_answered():
    assert not covers(Target(kind=GLOB, text="*a" * 60 + "b"), "a" * 200)
