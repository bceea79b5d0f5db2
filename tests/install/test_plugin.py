"""The Claude Code plugin, whose hooks may run beside those that `init` installs."""

from concurrent.futures import ThreadPoolExecutor
from copy import copy

from refcoord.install.files import template
from refcoord.install.hook_entries import hooks_file


def through_the_plugin(agent):
    twin = copy(agent)
    twin.extra_env = {"CLAUDE_PLUGIN_ROOT": "/plugins/refcoord"}
    return twin


def test_its_hooks_are_those_of_the_settings():
    assert template("plugin/hooks/hooks.json") == hooks_file("claude"), (
        "Run: python -m refcoord.install.hook_entries claude > hooks/plugin/hooks/hooks.json"
    )


def test_one_copy_answers_each_event_and_either_can_do_so_alone(solo):
    solo.refcoord("claim", "src/auth.py", "--session", "other")
    agent = solo.agent()
    copies = [agent, through_the_plugin(agent)]

    def is_refused(hooks, turn):
        arguments = {"file_path": str(solo.path / "src/auth.py"), "content": ""}
        return bool(hooks.send("PreToolUse-Write", tool_input=arguments, prompt_id=turn).denied)

    with ThreadPoolExecutor() as pool:
        for turn in "aabbcdef":
            assert sorted(pool.map(is_refused, copies, turn * 2)) == [False, True]
    assert all(map(is_refused, copies, "gh"))
