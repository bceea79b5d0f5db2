TARGET = "docs/work.md"
TRACKER = "# Work\n\n## Open\n\n| Id | Title |\n|---|---|\n| 0 | first |\n\n## Notes\n\n- one\n"


def queue(who, fragment, *args, target=TARGET, **options):
    return who.refcoord("inbox", "add", target, "--json", *args, stdin=fragment, **options).json[
        "id"
    ]


def row(number):
    return f"@@ row: Open\n| {number} | item |\n"


def states(checkout):
    return {
        f["id"]: f["state"] for f in checkout.refcoord("inbox", "list", "--json").json["fragments"]
    }


def files_of(checkout, commit="HEAD"):
    return checkout.git("show", "--name-only", "--format=", commit).out.split()


def hook(checkout, script, name="commit-msg"):
    checkout.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n")
    (checkout.path / ".git/hooks" / name).chmod(0o755)
