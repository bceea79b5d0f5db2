"""Finding out whether each guard really fires here, and what to do where one does not."""

import os
import shlex
import stat
import sys
import tempfile

from refcoord.clone.clone import OBSERVER, Clone, is_coordinated
from refcoord.core.errors import OldGitError, RefcoordError
from refcoord.git.config import GitConfig
from refcoord.git.run import require_recent_git
from refcoord.git.transport import NetworkOptions
from refcoord.git.worktree import Worktree
from refcoord.install import team_config
from refcoord.install.diagnosis import (
    DECOY_PATH,
    NOTE,
    OK,
    PROBLEM,
    Diagnosis,
    Findings,
    decoy_claim,
    run_in_shell,
)
from refcoord.install.doctor_clients import examine_clients
from refcoord.install.git_hooks import git_hook_problems
from refcoord.sync.identity import account_key
from refcoord.sync.run import NO_REMOTE, READ_ONLY, SyncOptions, sync
from refcoord.system.installation import python_command
from refcoord.system.paths import account_path

# Writing any index, even a scratch one, would set off post-index-change.
_WITHOUT_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


def examine(tree: Worktree, network: NetworkOptions) -> list[Diagnosis]:
    try:
        require_recent_git()
    except OldGitError as error:
        return [Diagnosis("git", PROBLEM, str(error))]
    if not is_coordinated(tree):
        return [Diagnosis("set-up", PROBLEM, "refcoord is not set up here. Run `refcoord init`.")]
    clone = Clone(tree)
    examinations = {
        "settings": _settings(clone),
        "identity": _identity(clone),
        "remote": _remote(clone, network),
        "git hooks": _git_hooks(clone),
        **examine_clients(clone),
    }
    found = []
    for subject, findings in examinations.items():
        try:
            for status, detail in findings:
                found.append(Diagnosis(subject, status, detail))
        except RefcoordError as error:
            found.append(Diagnosis(subject, PROBLEM, str(error)))
    return found


def key_exposure(key: str) -> Findings:
    """Report a key that others may read.

    On Windows a file takes its folder's permissions, and the profile's are private.
    """
    if sys.platform == "win32":
        profile = os.path.join(os.path.expanduser("~"), "")
        if not os.path.normcase(key).startswith(os.path.normcase(profile)):
            yield NOTE, f'The key is outside your profile. To see who can read it: icacls "{key}"'
    elif os.stat(key).st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        yield PROBLEM, f"Others can read the key. Run: chmod 600 {shlex.quote(key)}"


def _settings(clone: Clone) -> Findings:
    if clone.config_error:
        raise clone.config_error
    yield OK, "The settings are valid."
    if files := team_config.as_typed(team_config.never_committed(clone.tree), os.getcwd()):
        yield NOTE, f"The set-up is not committed. Run: {team_config.commit_command(files)}"


def _identity(clone: Clone) -> Findings:
    if not clone.publishes:
        by_choice = os.path.exists(clone.tree.state_path(OBSERVER))
        yield NOTE if by_choice else PROBLEM, "This clone publishes nothing. Run `refcoord init`."
        return
    name, email = GitConfig(clone.git).author()
    account_key()
    yield from key_exposure(account_path("key"))
    yield OK, f"Records are signed as {name} <{email}>."


def _remote(clone: Clone, network: NetworkOptions) -> Findings:
    outcome = sync(clone, SyncOptions(thorough=True), network)
    if outcome.failure:
        yield (
            PROBLEM,
            f"Cannot sync: {outcome.failure}. Make `git fetch` work, then run `refcoord sync`.",
        )
    elif outcome.mode == NO_REMOTE:
        yield OK, "There is no remote, so claims hold between this clone's sessions."
    elif outcome.mode == READ_ONLY:
        yield NOTE, clone.state.denial
    else:
        yield OK, f"{clone.settings.sync.prefix}/* is in sync."
    for warning in outcome.warnings:
        yield NOTE, warning
    if not clone.settings.sync.background:
        yield NOTE, "sync.background is off: edits are published only by commands."


def _git_hooks(clone: Clone) -> Findings:
    if problems := git_hook_problems(clone.tree):
        yield from ((PROBLEM if clone.publishes else NOTE, problem) for problem in problems)
        return
    with decoy_claim(clone), tempfile.TemporaryDirectory() as scratch:
        git = clone.git.using(GIT_INDEX_FILE=os.path.join(scratch, "index"))
        git.succeeds(*_WITHOUT_HOOKS, "read-tree", "HEAD")
        entry = f"100644,{git.text('hash-object', '--stdin')},{DECOY_PATH}"
        git.raw(*_WITHOUT_HOOKS, "update-index", "--add", "--info-only", "--cacheinfo", entry)
        hook = shlex.join([*python_command("refcoord.hook"), "pre-commit"])
        said = run_in_shell(git, f"{hook} 2>&1")
    if DECOY_PATH in said:
        yield OK, "Git runs refcoord on commit and push, and a claimed file was refused."
    else:
        yield PROBLEM, f"A commit of a claimed file was not refused. {said}"
