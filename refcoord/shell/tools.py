"""What common Unix tools do to files, read from their options and operands."""

from __future__ import annotations

from refcoord.core.model import Struct

# In a word, stands for text that only running the command would tell.
UNKNOWN = "\0"

_READERS = frozenset(
    """: [ base64 basename cat cksum cmp column comm cut date df diff dirname du echo egrep exit
    expr false fgrep file fold grep head hexdump id jq less ls md5sum mkdir more nl od paste pgrep
    printenv printf ps pwd read readlink realpath rev rg seq set sha1sum sha256sum sleep stat
    strings tac tail test tr true type uname wait wc which whoami""".split()  # noqa: SIM905
)
# Tools that run another: their options that take a value, and how many operands come first.
_WRAPPERS = {
    "builtin": ("", 0),
    "command": ("", 0),
    "env": ("-u --unset -C --chdir", 0),
    "exec": ("-a", 0),
    "nice": ("-n", 0),
    "nohup": ("", 0),
    "stdbuf": ("-i -o -e", 0),
    "sudo": ("-u -g -C -D -h -p", 0),
    "time": ("-f -o", 0),
    "timeout": ("-s --signal -k --kill-after", 1),
    "xargs": ("-a -d -E -I -L -n -P -s", 0),
}
# Tools that write every operand: their options that take a value, and operands that are no files.
_WRITERS = {
    "chmod": ("--reference", 1),
    "dos2unix": ("", 0),
    "sponge": ("", 0),
    "tee": ("", 0),
    "touch": ("-d --date -r --reference -t", 0),
    "truncate": ("-s --size -r --reference", 0),
    "unix2dos": ("", 0),
}
_SHELLS = ("bash", "dash", "sh", "zsh")
_FIND_ACTIONS = ("-delete", "-exec", "-execdir", "-ok", "-okdir", "-fprint", "-fprintf", "-fls")


class Arguments:
    __slots__ = ("after_dashes", "operands", "options")

    def __init__(
        self, words: list[str], valued: str = "", *, attached: str = "", in_order: bool = False
    ) -> None:
        """Split words into options and operands.

        `valued` lists the options that take a value, and `attached` those that may have one joined
        on. With `in_order`, the first operand ends the options.
        """
        self.options: dict[str, list[str]] = {}
        self.operands: list[str] = []
        # None if there is no `--`.
        self.after_dashes: list[str] | None = None
        takers = valued.split()
        rest = iter(words)
        for word in rest:
            if word == "--":
                self.after_dashes = list(rest)
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                self._note(name, next(rest, "") if name in takers and not equals else value)
            elif word.startswith("-") and word != "-":
                for position, letter in enumerate(word[1:], start=2):
                    name = "-" + letter
                    if name in takers or name in attached.split():
                        self._note(
                            name, word[position:] or (next(rest, "") if name in takers else "")
                        )
                        break
                    self._note(name, "")
            else:
                self.operands += [word, *rest] if in_order else [word]

    @property
    def all_operands(self) -> list[str]:
        return self.operands + (self.after_dashes or [])

    def has(self, names: str) -> bool:
        return any(name in self.options for name in names.split())

    def values(self, names: str) -> list[str]:
        return [value for name in names.split() for value in self.options.get(name, ())]

    def _note(self, name: str, value: str) -> None:
        self.options.setdefault(name, []).append(value)


class Effect(Struct):
    """What a command is known to do. It may do more, unless it is `read_only`."""

    read_only: bool = False
    written: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    # Whether it throws away what the files held, as opposed to changing or moving it.
    discards: bool = False
    # Sources, and the file or folder that they go to.
    copied: tuple[str, ...] = ()
    destination: str = ""
    moves: bool = False
    # A script that it hands to a shell.
    script: str = ""


def program_name(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")


def unwrap(words: list[str]) -> list[str]:
    """The command that `sudo`, `env` and the like would run."""
    while words and (wrapper := _WRAPPERS.get(program_name(words[0]))):
        more = [UNKNOWN] if program_name(words[0]) == "xargs" else []
        arguments = Arguments(words[1:] + more, wrapper[0], in_order=True)
        words = (
            []
            if arguments.has("-v -V") and words[0] == "command"
            else arguments.all_operands[wrapper[1] :]
        )
        while words and "=" in words[0]:
            words = words[1:]
    return words


def only_shows(words: list[str]) -> bool:
    return "--dry-run" in words or "--help" in words


def effect_of(words: list[str], stdin: str = "") -> Effect:
    name, rest = program_name(words[0]), words[1:]
    if only_shows(rest):
        return Effect()
    if name in _READERS:
        return Effect(read_only=True)
    if name in _WRITERS:
        valued, skipped = _WRITERS[name]
        rest = [
            w.replace("-", "a-", 1) if name == "chmod" and w in ("-x", "-w") else w for w in rest
        ]
        arguments = Arguments(rest, valued)
        discards = name in ("tee", "truncate") and not arguments.has("-a --append")
        return Effect(written=tuple(arguments.all_operands[skipped:]), discards=discards)
    if name in ("rm", "unlink", "shred"):
        return Effect(removed=tuple(Arguments(rest).all_operands), discards=True)
    if name in ("cp", "mv", "install", "ln", "rsync"):
        return _transfer(name, rest)
    if name in ("sed", "gsed", "perl", "ruby", "awk", "gawk"):
        return _editor(name, rest)
    if name in _SHELLS:
        script = _script(Arguments(rest, "-o -O", in_order=True), stdin)
        return Effect(read_only=bool(script), script=script)
    if name == "eval":
        return Effect(read_only=True, script=" ".join(rest))
    if name == "find":
        return Effect(read_only=not any(word in _FIND_ACTIONS for word in rest))
    written = _named_outputs(name, rest, stdin)
    return Effect(
        read_only=name in ("sort", "uniq", "tree") and not written, written=tuple(written)
    )


def _script(arguments: Arguments, stdin: str) -> str:
    """What a shell is told to run, unless that is in a file."""
    if arguments.has("-n"):
        return ""
    if arguments.has("-c"):
        return "".join(arguments.all_operands[:1])
    return "" if arguments.all_operands else stdin


def _transfer(name: str, rest: list[str]) -> Effect:
    folder_options = "" if name == "rsync" else "-t --target-directory"
    arguments = Arguments(
        rest, f"{folder_options} -S --suffix -m -o -g" if name == "install" else folder_options
    )
    files = arguments.all_operands + [folder + "/" for folder in arguments.values(folder_options)]
    keeps_files = arguments.has("-n --no-clobber") and name in ("cp", "rsync")
    if len(files) < 2 or keeps_files:
        return Effect()
    # To rsync, `folder/` means what is in the folder.
    sources = tuple(f + "." if name == "rsync" and f.endswith("/") else f for f in files[:-1])
    return Effect(copied=sources, destination=files[-1], moves=name == "mv")


def _editor(name: str, rest: list[str]) -> Effect:
    """The effect of a stream editor, which writes only when told to work in place."""
    if name.endswith("awk"):
        arguments = Arguments(rest, "-f -v -F -i")
        programs = "-f"
        in_place = "inplace" in arguments.values("-i")
        may_write = arguments.has("-f") or any(">" in word or "system" in word for word in rest)
    else:
        is_sed = name.endswith("sed")
        programs = "-e -f --expression --file" if is_sed else "-e -E"
        # BSD sed takes the backup suffix as a word of its own, which is usually empty.
        arguments = Arguments(
            list(filter(None, rest)), programs, attached="-i -I -M -m", in_order=not is_sed
        )
        in_place = arguments.has("-i --in-place")
        may_write = not is_sed
    files = arguments.all_operands[0 if arguments.has(programs) else 1 :]
    return Effect(read_only=not (in_place or may_write), written=tuple(files) if in_place else ())


def _named_outputs(name: str, rest: list[str], stdin: str) -> list[str]:
    if name == "dd":
        return [word.removeprefix("of=") for word in rest if word.startswith("of=")]
    if name == "uniq":
        return Arguments(rest, "-f -s -w").all_operands[1:]
    if name in ("apply_patch", "applypatch"):
        from refcoord.shell.patches import paths_in

        return paths_in(rest[0] if rest else stdin)
    if name == "patch":
        return Arguments(rest, "-p -i -d -o -r").all_operands[:1]
    option = {"sort": "-o --output", "tree": "-o", "curl": "-o --output", "wget": "-O"}.get(
        name, ""
    )
    return Arguments(rest, option).values(option)
