"""Files with numbered lines, and branches that change them."""

NOTES = "".join(f"line {number}\n" for number in range(1, 41))


def changed(text, number, by):
    """The text with one line replaced."""
    return text.replace(f"line {number}\n", f"line {number} by {by}\n")


def share(alice, *others, files=None):
    """Put `notes` on everyone's main."""
    alice.commit(files or {"notes": NOTES})
    alice.git("push")
    for other in others:
        other.git("pull")


def branch(checkout, name, number, *, push=False):
    """Start a branch from main that changes one line, and stay on it."""
    checkout.git("switch", "-c", name, "main")
    checkout.commit({"notes": changed(checkout.read("notes"), number, name)})
    if push:
        checkout.git("push", "-u", "origin", name)


def edit_line(agent, number):
    """Change one line with the editing tool, once."""
    return agent.replace("notes", f"line {number}\n", f"line {number}, edited\n")


def catch_up(*checkouts):
    for checkout in checkouts:
        checkout.git("fetch", "--prune")
        checkout.refcoord("sync")
