"""Conflicts that git merges without a word: one place in a sequence, and a name that is gone."""

import time

import pytest

from refcoord.clone.clone import open_around
from refcoord.conflicts import deeds, names, sequences
from refcoord.conflicts.forecast import conflicts_of
from refcoord.conflicts.messages import describe
from refcoord.conflicts.scene import Scene
from tests.support.branches import catch_up, share

LIB = "def total(items):\n    return sum(items)\n"
RENAMED = {"lib.py": LIB.replace("total", "summed")}
CALL = {"app.py": "import lib\n\nprint(lib.total([1]))\n"}
BASE = {"lib.py": LIB, "db/0007_start.up.sql": "up\n", "db/0007_start.down.sql": "down\n"}
OURS, THEIRS = {"db/0008_a.sql": "a\n"}, {"db/0008_b.sql": "b\n"}


def alembic(name, parent):
    text = f"revision = '{name}'\ndown_revision: str | None = {parent!r}\n"
    return {f"versions/{name}.py": text}


def django(name, app, parent):
    text = f'class Migration:\n    dependencies = [\n        ("{app}", "{parent}"),\n    ]\n'
    return {f"shop/migrations/{name}.py": text}


def start(checkout, name, files, *, origin="main", push=False):
    checkout.git("switch", "-c", name, origin)
    said = checkout.commit(files).text
    return said + checkout.git("push", "-u", "origin", name).text if push else said


def forecast(checkout, paths=None):
    clone = open_around(str(checkout.path))
    try:
        scene = Scene(clone, time.time(), scan=True)
        return conflicts_of(scene, scene.checked_out(clone.tree.name), paths)
    finally:
        clone.db.close()


def kinds(checkout, paths=None):
    return [conflict.kind for conflict in forecast(checkout, paths)]


@pytest.fixture
def repo(solo):
    solo.commit(BASE | {"log/1_a.txt": "", "log/1_b.txt": ""})
    return solo


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (OURS, THEIRS, ["sequence"]),
        (OURS, {"db/0009_b.sql": "b\n"}, []),
        (OURS, {"other/0008_b.sql": "b\n"}, []),
        (OURS, OURS, []),
        ({"log/2_a.txt": "a"}, {"log/2_b.txt": "b"}, []),
        ({"db/0008_a.up.sql": "a", "db/0008_a.down.sql": "b"}, THEIRS, ["sequence"]),
        ({"db/0008_a.up.sql": "a"}, {"db/0008_a.down.sql": "b"}, []),
        ({"db/0008_a/up.sql": "a"}, {"db/0008_b/up.sql": "b"}, ["sequence"]),
        (alembic("aa", "root"), alembic("bb", "root"), ["sequence"]),
        (alembic("aa", "root"), alembic("bb", "other"), []),
        (django("a", "shop", "0001_x"), django("b", "shop", "0001_x"), ["sequence"]),
        (django("a", "auth", "0001_x"), django("b", "auth", "0001_x"), []),
        (CALL, RENAMED, ["name"]),
        ({"app.py": '"""See total."""\n# total\nprint("the total")\n'}, RENAMED, []),
        ({"app.py": "total = 1\nprint(total)\n"}, RENAMED, []),
        ({"app.js": "total()\n"}, RENAMED, []),
        (CALL, RENAMED | {"moved.py": LIB}, []),
        (CALL, RENAMED | {"NEWS.md": "total is gone\n", "new.py": "# was total\n"}, ["name"]),
    ],
)
def test_each_of_two_branches_sees_the_same(repo, ours, theirs, expected):
    start(repo, "theirs", theirs)
    start(repo, "ours", ours)
    assert kinds(repo) == expected
    repo.git("switch", "theirs")
    assert kinds(repo) == expected


@pytest.mark.parametrize(
    ("ours", "theirs", "words"),
    [
        (OURS, THEIRS, "db/0008_a.sql: its number, 0008, is also that of 0008_b.sql, added on"),
        (alembic("aa", "root"), alembic("bb", "root"), "its parent, root, is also that of bb.py"),
        (CALL, RENAMED, "app.py: starts to use `total`, which is removed from lib.py on the"),
    ],
)
def test_both_sides_hear_once(alice, bob, ours, theirs, words):
    share(alice, bob, files=BASE)
    first, second = alice.agent(), bob.agent()
    start(alice, "ours", ours, push=True)
    start(bob, "theirs", theirs, push=True)
    catch_up(alice, bob)
    assert words in first.prompt().context
    assert "pushed branch ours" in second.prompt().context
    alice.commit({"more": "more\n"})
    catch_up(alice, bob)
    assert first.prompt().silent
    assert second.prompt().silent


def test_another_machines_unpushed_file_takes_a_number_until_it_is_renamed(alice, bob):
    share(alice, bob, files=BASE)
    start(bob, "theirs", THEIRS)
    catch_up(bob, alice)
    assert "0008_b.sql" in start(alice, "ours", OURS)
    assert [conflict.party.source for conflict in forecast(alice)] == ["unpushed"]
    bob.git("mv", "db/0008_b.sql", "db/0009_b.sql")
    bob.git("commit", "-m", "Renumber")
    catch_up(bob, alice)
    assert kinds(alice) == []


def test_a_person_hears_of_a_name_at_the_push(alice, bob):
    share(alice, bob, files=BASE)
    start(bob, "theirs", CALL, push=True)
    catch_up(alice)
    assert "removes `total`, which app.py starts to use" in start(alice, "ours", RENAMED, push=True)


def test_what_the_target_has_gained_counts(repo):
    start(repo, "ours", OURS | CALL)
    repo.git("switch", "main")
    repo.commit(THEIRS | RENAMED)
    repo.git("switch", "ours")
    found = forecast(repo)
    assert [conflict.kind for conflict in found] == ["name", "sequence"]
    assert all('on main by "' in describe(conflict, time.time()) for conflict in found)
    assert kinds(repo, ["app.py"]) == ["name"]
    repo.configure('[paths]\nfree = ["db/**"]\n')
    assert kinds(repo) == ["name"]


def test_uncommitted_work_counts_on_both_sides(repo):
    repo.git("worktree", "add", "-b", "theirs", "../there")
    there = repo.path.parent / "there"
    (there / "lib.py").write_text(RENAMED["lib.py"])
    repo.write("app.py", CALL["app.py"])
    assert [(c.kind, c.party.source) for c in forecast(repo)] == [("name", "worktree")]
    (there / "moved.py").write_text(LIB)
    assert kinds(repo) == []


def test_stacked_branches_count_only_their_own_commits(repo):
    start(repo, "below", alembic("aa", "root") | {"extra.py": "def fresh():\n    pass\n"})
    start(repo, "above", alembic("bb", "aa") | {"app.py": "fresh()\n"}, origin="below")
    assert kinds(repo) == []
    repo.git("switch", "below")
    repo.commit(alembic("cc", "aa") | {"extra.py": ""})
    assert kinds(repo) == ["name", "sequence"]


def test_a_bots_branch_is_quiet(repo):
    start(repo, "renovate/lib", RENAMED)
    start(repo, "ours", CALL)
    assert [conflict.is_quiet for conflict in forecast(repo)] == [True]


def test_a_change_is_read_and_a_tree_searched_only_once(repo, monkeypatch):
    start(repo, "theirs", RENAMED)
    start(repo, "ours", CALL)
    assert kinds(repo) == ["name"]
    monkeypatch.delattr(names, "compare")
    monkeypatch.delattr(deeds.Reader, "_search")
    assert kinds(repo) == ["name"]


def test_a_partial_clone_that_lacks_the_contents_still_compares_numbers(world, bob):
    share(bob, files=BASE)
    start(bob, "theirs", THEIRS | RENAMED, push=True)
    world.server().git("config", "uploadpack.allowFilter", "true")
    cleo = world.clone("Cleo", "--filter=blob:none", "--no-local", init=False)
    start(cleo, "ours", OURS | CALL)
    assert kinds(cleo) == ["sequence"]


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("0008_a.sql", "8"),
        ("V8__a.sql", "8"),
        ("2024_01_05_120000_a.php", "2024_01_05_120000"),
        ("2024-01-05-post.md", None),
        ("2fa.py", None),
    ],
)
def test_a_leading_number(name, number):
    step = sequences.step_of(name)
    assert (step and step.number) == number


@pytest.mark.parametrize(
    ("language", "line", "is_definition"),
    [
        ("go", "func (c *Cart) Total() int {", True),
        ("rust", "pub(crate) async fn Total() {", True),
        ("javascript", "export const Total = () => 1", True),
        ("javascript", "  Total(items: Item[]): number {", True),
        ("javascript", "  const Total = 1", False),
        ("java", "    public List<Item> Total(int a) {", True),
        ("c", "int *Total(void) {", True),
        ("c", "/*\nint Total(void) {\n*/", False),
        ("python", "    Total(items)", False),
    ],
)
def test_a_definition(language, line, is_definition):
    removed, _, _ = names.compare(language, line, "")
    assert removed == ({"Total"} if is_definition else set())
