"""Reading a `git` command line."""

from __future__ import annotations

from refcoord.core.model import Struct
from refcoord.shell.tools import Arguments

_GLOBAL_VALUED = "-C -c --git-dir --work-tree --namespace --config-env"
_VALUED = {
    "add": "--chmod",
    "checkout": "-b -B --orphan",
    "clean": "-e --exclude",
    "commit": "-m --message -F --file -C --reuse-message -c --reedit-message -t --template "
    "--author --date --fixup --squash --trailer --cleanup",
    "merge": "-m -F -s --strategy -X --strategy-option",
    "pull": "-s --strategy -X --strategy-option --depth",
    "push": "-o --push-option --repo",
    "rebase": "--onto -s --strategy -X --strategy-option -x --exec",
    "restore": "-s --source",
    "stash": "-m --message",
    "switch": "-c --create -C --force-create --orphan",
}
# These change neither the working tree, nor the index, nor the current branch.
_READERS = frozenset(
    """blame branch cat-file check-attr check-ignore cherry config count-objects describe diff
    diff-files diff-index diff-tree fetch for-each-ref grep help log ls-files ls-remote ls-tree
    merge-base name-rev range-diff reflog remote rev-list rev-parse shortlog show show-branch
    show-ref status tag var version""".split()  # noqa: SIM905
)
_OTHER_WRITERS = ("am", "apply", "cherry-pick", "mv", "reset", "revert", "rm", "worktree")
# These may change working files. `commit` does so through its hooks, which may be fixers.
_TREE_WRITERS = frozenset(
    """am apply bisect checkout checkout-index cherry-pick clean commit merge mv pull read-tree
    rebase restore revert rm sparse-checkout stash submodule switch""".split()  # noqa: SIM905
)


class GitCommand(Struct):
    name: str
    words: list[str]
    arguments: Arguments
    # Each `-C` in turn, and what `-c` sets, with names in lower case.
    folders: list[str]
    config: dict[str, str]

    @property
    def is_read_only(self) -> bool:
        listing = self.name in ("stash", "worktree") and self.words[:1] in (["list"], ["show"])
        if listing or not self.name or self.name in _READERS:
            return True
        short = " -n" if self.name in ("add", "clean", "mv", "push", "rm") else ""
        return self.arguments.has("-h --help --dry-run" + short)

    @property
    def may_change_tree(self) -> bool:
        if self.name == "reset":
            return self.arguments.has("--hard --merge --keep")
        return self.name in _TREE_WRITERS

    @property
    def may_be_alias(self) -> bool:
        """Whether the subcommand could be an alias.

        Git ignores an alias that has the name of one of its own commands.
        """
        return not (self.is_read_only or self.name in _VALUED or self.name in _OTHER_WRITERS)


def parse_git(words: list[str]) -> GitCommand:
    """Parse the words that follow `git`."""
    head = Arguments(words, _GLOBAL_VALUED, in_order=True)
    name, *rest = head.all_operands or [""]
    settings = (setting.partition("=") for setting in head.values("-c"))
    return GitCommand(
        name=name,
        words=rest,
        arguments=Arguments(
            rest, _VALUED.get(name, ""), attached="-S -u" if name == "commit" else ""
        ),
        folders=head.values("-C") + head.values("--work-tree"),
        config={key.lower(): value for key, _, value in settings},
    )
