"""Shorthands for tests of what sessions see of each other."""


def say(agent, prompt):
    return agent.send("UserPromptSubmit-none", prompt=prompt)


def sync(*checkouts):
    for checkout in checkouts:
        checkout.refcoord("sync")


def send(sender, *args):
    """The directive's id."""
    return sender.refcoord("send", *args, "--json").json["id"]


def states(checkout):
    return [m["state"] for m in checkout.refcoord("messages", "--json").json["messages"]]


def overview(checkout):
    return checkout.refcoord("peers", "--json").json


def adopt_roster(founder, *others):
    lines = [checkout.refcoord("key").out for checkout in (founder, *others)]
    founder.commit({".refcoord/allowed_signers": "".join(lines)})
    founder.git("push")
    sync(founder, *others)
