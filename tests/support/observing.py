"""What a test can see of a remote and of a clone's claims."""

from tests.support.servers import script


def holders(checkout, *options):
    claims = checkout.refcoord("list", "--json", *options).json["claims"]
    return {claim["path"]: claim["holder"] for claim in claims}


def remote_refs(world, prefix="refs/coord"):
    return world.server().git("for-each-ref", "--format=%(refname)", prefix).out.split()


def count_pushes(world, verdict="exit 0"):
    """Returns a function that says how many pushes have reached the remote since."""
    tally = world.root / "pushes"
    tally.touch()
    script(world.remote / "hooks/pre-receive", f"echo >> '{tally}'\n{verdict}")
    return lambda: len(tally.read_text())
