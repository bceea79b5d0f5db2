"""Learning which prefixes the team's feature ids have, from what is public already (spec A2)."""

from hashlib import sha256

from refcoord.clone.clone import Clone
from refcoord.git.config import GitConfig
from refcoord.peers import activities

_SUBJECTS = ("log", "--max-count=1000", "--no-show-signature", "--format=%s")


def learn_prefixes(clone: Clone, config: GitConfig) -> None:
    """Learn the prefixes from branch names and commit subjects.

    They are kept in the view, so that a prompt's hook need not start git.
    """
    remote = config.code_remote()
    folder = f"refs/remotes/{remote}/" if remote else "refs/heads/"
    listing = clone.git.raw("for-each-ref", "--format=%(objectname) %(refname)", folder)
    moment = sha256(listing + clone.state.trusted_commit.encode()).hexdigest()
    if moment == clone.state.prefixes_learned:
        return
    default = clone.default_branch(config)
    is_shared = default.tip and (default.on_remote or not remote)
    subjects = clone.git.maybe(*_SUBJECTS, default.tip, "--") if is_shared else None
    lines = listing.decode(errors="replace").splitlines()
    prefixes = activities.prefixes_in(
        [line.partition(folder)[2] for line in lines], (subjects or "").splitlines()
    )
    clone.state.feature_prefixes = " ".join(prefixes)
    clone.state.prefixes_learned = moment
