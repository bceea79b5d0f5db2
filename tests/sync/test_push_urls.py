"""Records are pushed only to the repository from which they are fetched."""

import pytest

from tests.support.observing import holders, remote_refs
from tests.support.servers import http_remote, script

PUSH_URL = "remote.origin.pushurl"
AUTHORIZATION = "Bearer made-up"
TO_A_FORK = {
    "pushurl": [(PUSH_URL, "{fork}")],
    "pushInsteadOf": [("url.{fork}.pushInsteadOf", "{url}")],
    "a rewritten pushurl": [(PUSH_URL, "{url}/"), ("url.{fork}.insteadOf", "{url}/")],
    "pushInsteadOf for a rewritten url": [
        ("remote.origin.url", "team:shop"),
        ("url.{url}.insteadOf", "team:shop"),
        ("url.{fork}.pushInsteadOf", "team:shop"),
    ],
}
OVER_SSH = {
    "pushurl": [(PUSH_URL, "git@127.0.0.1:remote.git")],
    "pushInsteadOf": [("url.git@127.0.0.1:.pushInsteadOf", "{host}")],
    "a rewritten pushurl": [(PUSH_URL, "up:remote"), ("url.git@127.0.0.1:.insteadOf", "up:")],
    "after a fork": [(PUSH_URL, "git@127.0.0.1:fork.git"), (PUSH_URL, "git@127.0.0.1:remote.git")],
}


def configure(checkout, settings, **names):
    for key, value in settings:
        action = "--add" if key == PUSH_URL else "--replace-all"
        checkout.git("config", action, key.format(**names), value.format(**names))


@pytest.fixture
def fork(world, alice):
    alice.git("clone", "--bare", world.url, world.root / "fork.git")
    return alice.at(world.root / "fork.git")


@pytest.mark.parametrize("settings", TO_A_FORK.values(), ids=TO_A_FORK)
def test_a_claim_has_one_winner_though_code_is_pushed_to_a_fork(world, alice, bob, fork, settings):
    configure(alice, settings, url=world.url, fork=fork.path)
    assert alice.git("remote", "get-url", "--push", "origin").out.strip() == str(fork.path)
    alice.refcoord("claim", "src/app.py")
    bob.refcoord("claim", "src/app.py", code=3)
    assert fork.git("for-each-ref", "refs/coord").out == ""


def test_a_remote_that_refuses_pushes_does_not_send_them_to_the_fork(world, alice, fork):
    script(world.remote / "hooks/pre-receive", "exit 1")
    alice.git("config", PUSH_URL, fork.path)
    alice.refcoord("claim", "src/app.py", code=4)
    assert remote_refs(world) == fork.git("for-each-ref", "refs/coord").out.split() == []


@pytest.mark.parametrize("settings", OVER_SSH.values(), ids=OVER_SSH)
def test_a_clone_that_fetches_over_http_still_pushes_over_ssh(world, alice, bob, fork, settings):
    serve = f'cd \'{world.root}\'\nfor last; do :; done\necho "$last" >> ssh.log\nsh -c "$last"'
    alice.git("config", "core.sshCommand", script(world.root / "bin/ssh", serve).as_posix())
    alice.git("config", "http.extraHeader", f"Authorization: {AUTHORIZATION}")
    with http_remote(world.root, AUTHORIZATION) as url:
        alice.git("remote", "set-url", "origin", url)
        configure(alice, settings, host=url.removesuffix("remote.git"))
        alice.refcoord("claim", "src/app.py")
    assert (world.root / "ssh.log").read_text().startswith("git-receive-pack 'remote")
    assert holders(bob) == {"src/app.py": "Alice"}
    assert fork.git("for-each-ref", "refs/coord").out == ""


def test_git_is_asked_for_the_urls_only_where_pushes_have_their_own(world, alice, fork):
    def times_asked(path):
        trace = world.root / f"trace-{path}"
        alice.refcoord("claim", path, env={"GIT_TRACE": str(trace)})
        return trace.read_text().count("git remote --verbose")

    assert times_asked("a.py") == 0
    alice.git("config", PUSH_URL, fork.path)
    assert times_asked("b.py") == 1
