"""Every way of reaching a remote, and of failing to."""

from base64 import b64encode

from refcoord.core.limits import COMMITS_PER_ROOT
from tests.support.observing import count_pushes, holders, remote_refs
from tests.support.servers import http_remote, script, silent_remote

CLAIMS = "refs/coord/claims"
BRANCH_PREFIX = '[sync]\nbackground = false\nprefix = "refs/heads/coord"\n'


def point_at(checkout, url):
    checkout.git("remote", "set-url", "origin", url)


def accept_only(pattern):
    return f"while read old new ref; do case $ref in {pattern}) ;; *) exit 1;; esac; done"


def age_chain(world, ref):
    server, message = world.server(), f"depth {COMMITS_PER_ROOT - 1}"
    aged = server.git("commit-tree", f"{ref}^{{tree}}", "-p", ref, "-m", message).out.strip()
    server.git("update-ref", ref, aged)


def test_http_works_through_a_credential_helper_or_a_conditional_header(world, alice):
    authorization = "Basic " + b64encode(b"alice:made-up").decode()
    with http_remote(world.root, authorization) as url:
        point_at(alice, url)
        alice.refcoord("claim", "a.py", code=4)
        helper = "!f() { echo username=alice; echo password=made-up; }; f"
        alice.git("config", "credential.helper", helper)
        alice.refcoord("claim", "b.py")
        alice.git("config", "--unset", "credential.helper")
        included = world.root / "included"
        included.write_text(f"[http]\nextraHeader = Authorization: {authorization}\n")
        alice.git("config", f"includeIf.gitdir:{alice.path}/.git.path", included)
        alice.refcoord("claim", "c.py")
    world.server().git("grep", "c.py", CLAIMS)


def test_sync_follows_instead_of_pushurl_and_the_ssh_command(world, alice):
    alice.git("config", f"url.{world.root}/.insteadOf", "team:")
    point_at(alice, "team:remote.git")
    alice.refcoord("claim", "a.py")
    # The fetch URL's host now refuses pushes; `pushurl` names its host for SSH.
    refuse = 'case "$*" in *www.forge.invalid*receive-pack*) exit 1;; esac'
    ssh = script(world.root / "fake-ssh", f'{refuse}\nfor last; do :; done\nexec sh -c "$last"')
    alice.git("config", "core.sshCommand", ssh)
    point_at(alice, f"www.forge.invalid:{world.remote}")
    alice.refcoord("claim", "b.py", code=4)
    alice.git("config", "remote.origin.pushurl", f"ssh.forge.invalid:{world.remote}")
    alice.refcoord("sync")
    world.server().git("grep", "b.py", CLAIMS)


def test_a_push_that_lands_and_reports_failure_is_confirmed(world, alice):
    failing = script(world.root / "receive-pack", 'git receive-pack "$@"\nexit 1')
    alice.git("config", "remote.origin.receivepack", failing)
    pushes = count_pushes(world)
    assert alice.refcoord("claim", "a.py", "--json").json["status"] == "confirmed"
    assert pushes() == 1


def test_an_offline_claim_is_pending_and_later_confirmed_or_lost(world, alice, bob):
    point_at(bob, world.root / "unreachable")
    assert "unconfirmed" in bob.refcoord("claim", "src/app.py", code=4).out
    bob.refcoord("claim", "docs", code=4)
    bob.refcoord("claim", "docs", "--session", "other", code=3)
    alice.refcoord("claim", "src/app.py")
    point_at(bob, world.url)
    assert "You do not hold src/app.py" in bob.refcoord("sync").err
    assert holders(alice) == {"src/app.py": "Alice", "docs": "Bob"}


def test_a_remote_that_never_answers_stops_no_write_commit_or_push(world, alice):
    agent = alice.agent()
    alice.sql("DELETE FROM meta WHERE key IN ('fetched_at', 'tried_at')")
    with silent_remote() as url:
        point_at(alice, url)
        assert not agent.write("src/app.py").denied
        assert "did not answer" in alice.commit({"a.py": "a\n"}).err
        assert "did not answer" not in alice.commit({"b.py": "b\n"}).err
        assert "did not answer" in alice.git("push", world.url, "main").err
    assert world.server().head() == alice.head()


def test_a_remote_that_takes_only_branches_names_the_setting_that_works(world, alice):
    count_pushes(world, accept_only("refs/heads/*"))
    assert 'prefix = "refs/heads/coord"' in alice.refcoord("claim", "docs", code=4).err
    alice.configure(BRANCH_PREFIX)
    alice.refcoord("claim", "docs")
    assert remote_refs(world, "refs/heads/coord") == ["refs/heads/coord/claims"]


def test_a_remote_that_takes_one_branch_is_read_and_no_longer_pushed_to(world, alice, bob):
    alice.refcoord("claim", "src/app.py")
    pushes = count_pushes(world, accept_only("refs/heads/main"))
    assert "unpublished" in bob.refcoord("claim", "docs", code=4).err
    assert "unpublished" not in bob.refcoord("claim", "a.py", code=4).err
    bob.refcoord("claim", "src/app.py", code=3)
    assert pushes() == 1


def test_a_passing_failure_is_no_denial_whatever_the_repository_is_called(world, alice):
    url = world.remote.rename(world.root / "forbidden-planet.git")
    point_at(alice, url)
    alice.git("config", "remote.origin.receivepack", "git -c receive.maxInputSize=1 receive-pack")
    assert "read-only" not in alice.refcoord("claim", "docs", code=4).text


def test_a_claim_made_with_no_remote_yields_to_the_remotes_once_there_is_one(world, alice, bob):
    alice.refcoord("claim", "docs")
    alice.refcoord("claim", "src/app.py")
    bob.git("remote", "remove", "origin")
    assert bob.refcoord("claim", "src/app.py", "--json").json["status"] == "confirmed"
    bob.git("remote", "add", "origin", world.url)
    assert "You do not hold src/app.py" in bob.refcoord("sync").err


def test_a_separate_remote_carries_the_claims_even_while_the_codes_is_down(world, alice):
    alice.git("init", "--bare", "../coordination.git")
    alice.git("remote", "add", "coordination", "../coordination.git")
    alice.configure('[sync]\nbackground = false\nremote = "coordination"\n')
    alice.at("src").refcoord("claim", "app.py")
    assert remote_refs(world) == []
    assert CLAIMS in alice.git("ls-remote", "coordination").out
    point_at(alice, world.root / "unreachable")
    alice.refcoord("sync")


def test_the_users_refs_hooks_tags_and_fetch_head_are_left_alone(world, alice):
    alice.git("tag", "-a", "private", "-m", "Not for pushing")
    for key in ("push.followTags", "push.gpgSign", "remote.origin.mirror", "fetch.prune"):
        alice.git("config", "--global", key, "true")
    for hook in ("pre-push", "reference-transaction"):
        script(world.root / "hooks" / hook, f"touch '{world.root}/hook-ran'")
    alice.git("config", "--global", "core.hooksPath", world.root / "hooks")
    world.server().git("config", "core.hooksPath", "hooks")
    before = alice.git("for-each-ref").out, alice.git("count-objects").out
    alice.refcoord("claim", "docs")
    alice.refcoord("sync")
    assert (alice.git("for-each-ref").out, alice.git("count-objects").out) == before
    assert remote_refs(world, "refs/") == [CLAIMS, "refs/heads/main"]
    assert not (alice.path / ".git/FETCH_HEAD").exists()
    assert not (world.root / "hook-ran").exists()


def test_sha256_repositories_work(world):
    world.machine("Alice").env["GIT_DEFAULT_HASH"] = "sha256"
    alice = world.found("Alice")
    alice.refcoord("claim", "docs")
    world.clone("Bob").refcoord("claim", "src/app.py")
    assert len(alice.head()) == 64
    assert holders(alice) == {"docs": "Alice", "src/app.py": "Bob"}


def test_history_starts_anew_and_the_store_drops_what_no_ref_reaches(world, alice):
    alice.refcoord("claim", "docs")
    age_chain(world, CLAIMS)
    store = alice.at(".git/refcoord/store")
    blobs = "".join(f"blob\ndata {len(str(n))}\n{n}\n" for n in range(1500))
    store.git("-c", "fastimport.unpackLimit=9999", "fast-import", stdin=blobs)
    alice.refcoord("claim", "src/app.py")
    assert world.server().git("rev-list", "--count", CLAIMS).out == "1\n"
    assert len(store.git("cat-file", "--batch-all-objects", "--batch-check").out.split("\n")) < 10
    alice.refcoord("release", "--all")


def test_a_host_that_forbids_rewriting_branches_gets_a_longer_chain(world, alice):
    world.server().git("config", "receive.denyNonFastForwards", "true")
    alice.configure(BRANCH_PREFIX)
    alice.refcoord("claim", "docs")
    age_chain(world, "refs/heads/coord/claims")
    assert alice.refcoord("claim", "src/app.py", "--json").json["status"] == "confirmed"
