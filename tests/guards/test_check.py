"""`refcoord check`, run as CI runs it."""

from tests.support.world import Checkout

CONFIG = ".refcoord/config.toml"
TOPIC = ("check", "--base", "origin/main", "--head", "origin/topic")


def propose(checkout, files, *args):
    """Push a commit to the branch `topic`, past the hooks."""
    checkout.commit(files, "--no-verify", *args)
    checkout.git("push", "--no-verify", "--force", "origin", "HEAD:topic")


def test_needs_no_key_no_init_and_no_push_right_and_leaves_nothing(bob, held, ci):
    propose(bob, {"src/auth.py": "auth = 2\n"})
    ci.git("config", "remote.origin.pushurl", "nowhere")
    refs = ci.git("for-each-ref").out
    report = ci.refcoord(*TOPIC, "--format", "JSON", code=3).json
    [finding] = report["findings"]
    assert (report["clear"], report["commits"]) == (False, 1)
    assert (finding["path"], finding["commit"]) == ("src/auth.py", bob.head())
    assert (finding["author"], finding["claim"]["holder"]) == ("bob@example.com", "Alice")
    assert ci.git("for-each-ref").out == refs
    assert not (ci.path / ".git/refcoord").exists()
    assert not list(ci.machine.home.iterdir())


def test_the_holders_own_commits_pass(alice, ci):
    alice.refcoord("claim", "src")
    propose(alice, {"src/auth.py": "auth = 2\n"}, "--author", "A <ALICE@example.com>")
    assert ci.refcoord(*TOPIC).out == "Checked 1 commit: clear.\n"


def test_policy_and_roster_come_from_the_base(alice, bob, held):
    loosened = {
        CONFIG: bob.read(CONFIG) + '[paths]\nfree = ["**"]\n[check]\nannotate_only = ["*"]\n',
        ".refcoord/allowed_signers": bob.refcoord("key").out,
    }
    propose(bob, {**loosened, "src/auth.py": "auth = 2\n"})
    bob.refcoord(*TOPIC, code=3)

    alice.commit({".refcoord/allowed_signers": bob.refcoord("key").out})
    alice.git("push")
    bob.git("fetch")
    assert "the roster does not list their key" in bob.refcoord(*TOPIC).out


def test_listed_authors_and_merged_commits_are_only_annotated(world):
    alice = world.found(config='[check]\nannotate_only = ["*[bot]"]\n')
    alice.refcoord("claim", "src")
    bob = world.clone("Bob", init=False)
    propose(bob, {"src/auth.py": "auth = 2\n"}, "--author", "renovate[bot] <bot@example.com>")
    assert "annotate_only" in bob.refcoord(*TOPIC).out

    before = bob.head("origin/main")
    propose(bob, {"src/app.py": "app = 2\n"})
    bob.refcoord("check", "--base", before, code=3)
    bob.git("push")
    said = bob.refcoord("check", "--base", before, "--format", "github").out
    assert "::notice file=src/app.py," in said
    assert "already on the default branch" in said


def test_a_shallow_detached_checkout_is_deepened(world, alice, bob, held):
    propose(bob, {"src/auth.py": "auth = 2\n"})
    propose(bob, {"README.md": "Mine\n"})
    alice.commit({"docs/guide.md": "New\n"})
    alice.git("push")
    for number, base in enumerate(("origin/main", alice.head(), "0" * 40)):
        runner = Checkout(world.machine("Runner"), world.root / f"runner{number}")
        runner.path.mkdir()
        runner.git("init")
        runner.git("remote", "add", "origin", world.remote.as_uri())
        runner.git("fetch", "--depth=1", "origin", bob.head())
        runner.git("checkout", "--detach", "FETCH_HEAD")
        assert "Checked 2 commits: 1 change" in runner.refcoord("check", "--base", base, code=3).out


def test_fails_when_it_cannot_check(world, alice, ci):
    def failure(*args):
        [line] = ci.refcoord("check", *args, code=1).err.splitlines()
        return line

    assert "is not a commit" in failure("--base", "nonsense")
    assert "is not a commit" in failure("--base", "f" * 40)
    assert "cannot check" in failure("--base", "HEAD", "--remote", world.root / "gone.git")
    alice.commit({CONFIG: "[paths\n"})
    alice.git("push")
    assert "not valid TOML" in failure("--base", alice.head())
    ci.git("remote", "set-url", "origin", world.root / "gone.git")
    assert "cannot check" in failure("--base", "HEAD")
    ci.git("remote", "remove", "origin")
    assert "no remote" in failure("--base", "HEAD")


def test_hostile_text_stays_text(alice, bob):
    alice.refcoord("claim", "lib/", "-m", "x\n::stop-commands::y %0A \x1b[2J ##[error]z")
    propose(bob, {"lib/a,b:c\n::warning::d": ""})
    annotation, _summary = bob.refcoord(*TOPIC, "--format=github", code=3).out.splitlines()
    assert annotation.startswith("::error file=lib/a%2Cb%3Ac %3A%3Awarning%3A%3Ad,title=refcoord::")
    assert "%250A" in annotation
    line, _summary = bob.refcoord(*TOPIC, code=3).out.splitlines()
    assert line.isprintable()
    assert "##[" not in line
