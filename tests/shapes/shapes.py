"""Repositories as they come. Each builder returns Alice's plain clone and Bob's, before `init`."""

import pytest

from tests.support.world import FILES, Checkout

NOTES, LINES = "src/notes.txt", "one\ntwo\nthree\nfour\n"
SHAPES = {}


def shape(builder):
    SHAPES[builder.__name__] = builder
    return builder


def founded(world):
    """Alice, with some history on the remote. Git filters and deepens only over a URL."""
    alice = world.found("Alice")
    alice.commit({NOTES: LINES, "docs/guide.md": "a longer guide\n"})
    alice.git("push")
    world.server().git("config", "uploadpack.allowFilter", "true")
    world.url = world.remote.as_uri()
    return alice


def cloned(world, *options, folder=None):
    """The remote has since moved on, so a partial clone knows a commit without its files."""
    alice, bob = founded(world), world.clone("Bob", *options, folder=folder, init=False)
    alice.commit({"README.md": "# Alice's shop\n"})
    alice.git("push")
    bob.git("fetch")
    return alice, bob


def outline(checkout):
    """What makes the repository this shape. No command of ours may change it."""

    def said(*args):
        return checkout.git(*args, code=None).out

    return {
        "settings": said("config", "--list"),
        "branch": said("symbolic-ref", "-q", "HEAD"),
        "refs": said("for-each-ref", "--format=%(refname)"),
        "shallow": said("rev-parse", "--is-shallow-repository"),
        "split": bool(said("rev-parse", "--shared-index-path").strip()),
        "entries": said("ls-files", "--sparse", "-t", ":!.*"),
        "folders": sorted(path.name for path in checkout.path.glob("[!.]*")),
    }


@shape
def ordinary(world):
    return cloned(world)


@shape
def reftable(world):
    usage = Checkout(world.machine("Bob"), world.root).git("init", "-h", code=None).text
    if "ref-format" not in usage:
        pytest.skip("reftable came with git 2.45")
    return cloned(world, "--ref-format=reftable")


@shape
def sha256(world):
    world.machine("Alice").env["GIT_DEFAULT_HASH"] = "sha256"
    return cloned(world)


@shape
def shallow(world):
    return cloned(world, "--depth=1")


@shape
def blobless(world):
    return cloned(world, "--filter=blob:none")


@shape
def treeless(world):
    return cloned(world, "--filter=tree:0")


@shape
def sparse(world):
    """As `scalar clone` leaves it. The team's settings lie outside the cone."""
    alice, bob = cloned(world, "--filter=blob:none", "--sparse")
    bob.git("sparse-checkout", "set", "--sparse-index", "src")
    return alice, bob


@shape
def split_index(world):
    alice, bob = cloned(world)
    bob.git("update-index", "--split-index")
    return alice, bob


@shape
def submodule(world):
    alice, outer = founded(world), world.repository("Bob")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", world.url, "shop")
    return alice, outer.at("shop")


@shape
def worktree_of_a_bare_clone(world):
    alice, bare = cloned(world, "--bare", folder="bob.git")
    bare.git("worktree", "add", "-b", "work", "../bob")
    return alice, Checkout(bare.machine, world.root / "bob")


@shape
def detached(world):
    alice, bob = cloned(world)
    bob.git("switch", "--detach")
    return alice, bob


@shape
def other_remote_in_an_odd_folder(world):
    return cloned(world, "--origin=team/hub", folder="Bob's café [2] $HOME")


def stopped_by_a_conflict(world, shape, command):
    alice, bob = SHAPES[shape](world)
    bob.commit({"README.md": "# Bob's shop\n"})
    bob.git(command, "origin/main", code=1)
    return alice, bob


def without_commits(world):
    """Both have cloned an empty remote."""
    Checkout(world.machine("Alice"), world.root).git("init", "--bare", world.remote)
    alice, bob = world.clone("Alice"), world.clone("Bob", init=False)
    for name, content in FILES.items():
        alice.write(name, content)
    return alice, bob
