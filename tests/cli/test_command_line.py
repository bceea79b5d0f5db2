"""What all commands share: options, bad input and settings files."""

from refcoord import __version__
from tests.support.world import Checkout

CONFIG = ".refcoord/config.toml"


def one_line(checkout, *args, code):
    result = checkout.refcoord(*args, code=code)
    assert result.out == ""
    [line] = result.err.splitlines()
    return line


def test_shared_options_go_before_or_after(solo):
    before = solo.refcoord("--json", "--session", "One", "claim", "src").json
    after = solo.refcoord("claim", "docs", "--session", "One", "--json").json
    assert before["session"] == after["session"] == "one"
    outside = solo.at("..")
    assert outside.refcoord("-C", solo.path / "src", "who", "app.py", "--json", code=3).json[
        "taken"
    ]


def test_version_usage_and_completion_need_no_repository(world):
    anywhere = Checkout(world.machine("Alice"), world.root)
    assert anywhere.refcoord("--version").out == f"refcoord {__version__}\n"
    assert "...\n" not in anywhere.refcoord("--help").out.partition("Commands:")[2]
    assert "Did you mean 'claim'" in anywhere.refcoord("clam", code=2).err
    typed = {"_REFCOORD_COMPLETE": "complete_bash", "COMP_WORDS": "refcoord cl", "COMP_CWORD": "1"}
    assert anywhere.refcoord(env=typed).out.split() == ["claim"]
    assert "complete " in anywhere.run("bash", "-c", "refcoord --show-completion; true").out
    assert "Run the command inside one" in one_line(anywhere, "who", code=1)
    assert "refcoord init" in one_line(world.repository(), "who", code=1)


def test_bad_arguments_get_one_line_and_claim_nothing(solo):
    for arguments, next_step in {
        ("../elsewhere",): "Name a path under",
        (".git/config",): "Name a path under",
        ("",): "Name a file",
        ("--ttl", "soon"): "Write it like 90s",
        ("--ttl", "30d"): "7d",
        ("--session", "!"): "letters, digits",
        ("--force",): "-m",
    }.items():
        assert next_step in one_line(solo, "claim", "src", *arguments, code=2)
    assert "duration" in solo.refcoord("claim", "src", "--ttl=x", "--json", code=2).json["error"]
    assert solo.refcoord("list", "--json").json["claims"] == []


def test_broken_settings_are_named_and_claim_nothing(solo):
    for content, cause in {
        "[paths\n": "not valid TOML",
        "[paths]\nfre = []\n": "`fre`",
        '[guard]\noverlap = "maybe"\n': "guard.overlap",
        '[sync]\nremote = "../other.git"\n': "name of a remote",
        "[guard]\n".encode("utf-16"): "Save it as UTF-8",
    }.items():
        solo.write(CONFIG, content)
        line = one_line(solo, "claim", "src", code=1)
        assert CONFIG in line
        assert cause in line
    solo.git("restore", CONFIG)
    assert solo.refcoord("list", "--json").json["claims"] == []


def test_settings_saved_on_windows_or_in_another_case_apply(solo):
    solo.write(CONFIG, '\ufeff[Claims]\r\nMax-TTL = "2 Hours"\r\n[GUARD]\r\nOverlap = "Note"\r\n')
    assert solo.refcoord("claim", "src").out == "Claimed src/ for 2h.\n"


def test_no_git_identity_changes_nothing(world, alice):
    newcomer = world.clone("Newcomer", init=False)
    (newcomer.machine.home / ".gitconfig").unlink()
    assert "git config --global user.email" in one_line(newcomer, "init", code=1)
    assert not (newcomer.path / ".git/hooks/pre-commit").exists()
    assert "refcoord init" in one_line(newcomer, "claim", "src", code=1)
    assert newcomer.refcoord("list", "--json").json["claims"] == []


def test_a_mistyped_option_is_json_when_json_was_asked_for(solo):
    assert "--bogus" in solo.refcoord("claim", "--json", "--bogus", code=2).json["error"]


def test_a_session_may_be_named_like_a_command(solo):
    assert solo.refcoord("--session", "list", "who", "--json").json["session"] == "list"
