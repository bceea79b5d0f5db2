"""Steps and questions that the tests of a shared working tree have in common."""

TEXT = "one\ntwo\nthree\nfour\n"


def sharing(checkout, text=TEXT):
    """Two agents that have changed neighbouring lines of `notes`."""
    checkout.commit({"notes": text})
    first, second = checkout.agent(), checkout.agent()
    first.edit("notes", "one", "ONE")
    second.edit("notes", "two", "TWO")
    return first, second


def stored(checkout, name="notes", revision="HEAD"):
    """A file in a commit, or with an empty `revision` in the index. Line endings are kept."""
    copy = checkout.machine.home / "blob"
    checkout.run("sh", "-c", 'git cat-file blob "$0" > "$1"', f"{revision}:{name}", copy)
    return copy.read_bytes().decode(errors="surrogateescape")


def owners(checkout):
    files = checkout.refcoord("status", "--json").json["files"]
    return {f["path"]: {o["session"] for o in f["owners"]} for f in files if f["owners"]}


def dirty(checkout):
    return checkout.git("status", "--porcelain").out


def install_hook(checkout, name, script):
    checkout.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n")
    (checkout.path / ".git/hooks" / name).chmod(0o755)


def suggested(text):
    """The last refcoord command that a message suggests."""
    return "refcoord " + text.rpartition(": refcoord ")[2].splitlines()[0]
