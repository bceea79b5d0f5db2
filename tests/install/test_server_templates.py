"""The scripts for CI and for a git server, run against programs that print their arguments."""

import os
import textwrap

import pytest

from refcoord.install.files import template
from tests.install.support import path_without_refcoord, write_script

AWKWARD = "$(id) 'x'"
MERGE_REQUEST = {
    "CI_MERGE_REQUEST_IID": "7",
    "CI_MERGE_REQUEST_DIFF_BASE_SHA": "b1",
    "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": AWKWARD,
    "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "1",
    "CI_MERGE_REQUEST_PROJECT_ID": "1",
    "CI_COMMIT_SHA": "h1",
}


@pytest.fixture
def programs(repo):
    folder = repo.machine.home / "bin"
    repo.machine.env["PATH"] = os.pathsep.join([str(folder), path_without_refcoord()])
    write_script(folder / "refcoord", "printf '%s\\n' \"$@\"")
    return folder


def check_arguments(repo, name, env):
    """Run the block of shell that ends the template."""
    script = textwrap.dedent(template(f"ci/{name}.yml").rpartition(" |\n")[2])
    assert "${{" not in script
    return repo.run("sh", "-ec", script, env=env).out.splitlines()


@pytest.mark.parametrize(("from_fork", "branch"), [("false", ["--branch", AWKWARD]), ("true", [])])
def test_github_actions(repo, programs, from_fork, branch):
    env = {"BASE": "", "BRANCH": AWKWARD, "FROM_FORK": from_fork}
    expected = ["check", "--base", "", "--head", "HEAD", *branch, "--format", "github"]
    assert check_arguments(repo, "github-actions", env) == expected


@pytest.mark.parametrize(
    ("env", "branch"),
    [
        (MERGE_REQUEST, ["--branch", AWKWARD]),
        (MERGE_REQUEST | {"CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "2"}, []),
        (
            {"CI_COMMIT_BEFORE_SHA": "b1", "CI_COMMIT_SHA": "h1", "CI_COMMIT_BRANCH": "main"},
            ["--branch", "main"],
        ),
    ],
    ids=["merge request", "fork", "push"],
)
def test_gitlab_ci(repo, programs, env, branch):
    expected = ["check", "--base", "b1", "--head", "h1", *branch]
    assert check_arguments(repo, "gitlab-ci", env) == expected


def test_pre_receive_accepts_only_what_refcoord_passed(world, repo, programs):
    write_script(world.remote / "hooks/pre-receive", template("server/pre-receive"))
    assert "declined" in repo.git("push", "origin", "main", code=1).err
    write_script(programs / "refcoord-hook", "exit 1")
    repo.git("push", "origin", "main", code=1)
    write_script(programs / "refcoord-hook", 'echo "$@"; cat')
    said = repo.git("push", "origin", "main").err
    assert "remote: pre-receive" in said
    assert f"{repo.head()} refs/heads/main" in said
