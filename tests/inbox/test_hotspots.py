import tomllib

import pytest


@pytest.fixture
def busy(solo):
    for number in range(6):
        others = {f"src/f{n}.py": f"{number}\n" for n in range({0: 3, 1: 1}.get(number, 0))}
        date = f"2026-03-0{1 + number // 3}T10:00:00"
        solo.commit(
            {"todo é.md": f"# Todo\n{number}\n", **others},
            f"--author=Dev <dev{number % 2}@example.com>",
            env={"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date},
        )
    return solo


def test_figures_and_suggestion(busy):
    busy.git("commit", "--allow-empty", "-m", "Nothing")
    busy.refcoord("inbox", "add", "todo é.md", stdin="@@ section: Todo\nmore\n")
    busy.refcoord("inbox", "merge")

    report = busy.refcoord("hotspots", "--json").json

    assert report["files"][0] == {
        "path": "todo é.md",
        "commits": 7,
        "share": 7 / 10,
        "with_other_files": 2 / 7,
        "with_4_or_more_files": 1 / 7,
        "commits_per_active_day": 7 / 3,
        "authors": 3,
        "inbox_merges": 1,
        "direct_edits": 6,
    }
    assert tomllib.loads("\n".join(report["config"])) == {"inbox": ["todo é.md"]}
    assert "█" * 12 + " 7" in busy.refcoord("hotspots").out


def test_a_window_holds_whole_days_and_nonsense_is_no_date(busy):
    window = ("--since", "2026-03-02", "--until", "2026-03-02")
    assert busy.refcoord("hotspots", "--json", *window).json["commits"] == 3
    assert "not a date" in busy.refcoord("hotspots", "--since", "whenever", code=2).err
