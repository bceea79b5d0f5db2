"""What fixers, interpreters and the programs that start them are told to do."""

from __future__ import annotations

from refcoord.shell.packages import PLACE_OPTIONS
from refcoord.shell.tools import Arguments, program_name

# By program, the subcommands after which another program's command line follows. With "", none
# is needed.
_RUNNERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("npx", "pnpx", "bunx", "uvx"), ("",)),
    **dict.fromkeys(("poetry", "pdm", "pipenv", "pipx", "hatch", "rye", "pixi"), ("run",)),
    **dict.fromkeys(("pnpm", "yarn"), ("exec", "dlx", "run", "")),
    **dict.fromkeys(("bundle", "composer"), ("exec",)),
    "npm": ("exec", "x"),
    "bun": ("x", "run"),
    "uv": ("run", "tool run"),
    "go": ("tool",),
}
_RUNNER_VALUED = "-p --package --from --spec --with --python --group --extra --env-file"
_ONLY_LOOKS = frozenset(("--check", "-check", "--check-only", "--diff", "--verify-no-changes"))
# By program and subcommand: the options without which it writes nothing, and those with which.
_FIXERS = {
    **dict.fromkeys(("black", "ruff format", "rustfmt", "cargo fmt", "cargo fix"), ("", "")),
    **dict.fromkeys(("go fmt", "go fix", "golangci-lint fmt", "deno fmt", "zig fmt"), ("", "")),
    **dict.fromkeys(("pyupgrade", "mdformat", "stylua", "dprint fmt", "taplo fmt"), ("", "")),
    **dict.fromkeys(("dart format", "mix format", "terraform fmt", "tofu fmt"), ("", "")),
    **dict.fromkeys(("php-cs-fixer fix", "phpcbf", "swiftformat", "dotnet format"), ("", "")),
    **dict.fromkeys(("eslint", "stylelint", "oxlint", "standard", "markdownlint"), ("--fix", "")),
    **dict.fromkeys(("cargo clippy", "golangci-lint run", "standardrb"), ("--fix", "")),
    **dict.fromkeys(("gofmt", "gofumpt", "goimports", "shfmt"), ("-w --write", "")),
    **dict.fromkeys(("autoflake", "autopep8", "yapf", "clang-format"), ("-i --in-place", "")),
    **dict.fromkeys(("biome check", "biome format", "biome lint"), ("--write --fix --apply", "")),
    **dict.fromkeys(("ruff check", "ruff"), ("--fix --fix-only", "--no-fix --diff")),
    "isort": ("", "-c"),
    "pint": ("", "--test"),
    "prettier": ("-w --write", ""),
    "rubocop": ("-a -A -x --autocorrect --autocorrect-all --fix-layout", ""),
}
_FIXER_VALUED = (
    "--config --config-path --settings-path --manifest-path --ignore-path --exclude "
    "--extend-exclude --ignore-pattern --stdin-filename --stdin-filepath -o --output-file"
)
# These run the project's own fixers, and `_TASK_RUNNERS` do if the task is named for it.
_HOOK_RUNNERS = ("pre-commit run", "prek run", "lefthook run", "lint-staged", "treefmt")
_TASK_RUNNERS = "npm pnpm yarn bun make just task tox nox hatch pdm poe composer rake mise"
_FIXING_TASKS = frozenset(("fix", "autofix", "fmt", "format", "reformat", "prettier", "prettify"))
# By interpreter: the options that hold a script, and its other options that take a value.
_INTERPRETERS = {
    "python": ("-c", "-m -W -X"),
    "node": ("-e --eval -p --print", "-r --require --import --input-type"),
    "bun": ("-e --eval -p --print", ""),
    "perl": ("-e -E", ""),
    "ruby": ("-e", "-r"),
    "php": ("-r", "-d"),
}


def name_of(word: str) -> str:
    """A program's name without its version, as in `prettier@3` and `python3.12`."""
    name = program_name(word).partition("@")[0]
    return "python" if name.rstrip("0123456789.") in ("python", "pypy", "py") else name


def started_by(name: str, rest: list[str]) -> tuple[list[str], str]:
    """The command line that `npx`, `uv run` or the like starts, and the way to its folder."""
    if name == "python":
        options = rest[: rest.index("-m")] if "-m" in rest else rest
        is_module = all(word.startswith("-") for word in options)
        return rest[len(options) + 1 :] if is_module else [], ""
    folder_options, member_options = PLACE_OPTIONS.get(name, ("", ""))
    valued = f"{folder_options} {member_options} {_RUNNER_VALUED}"
    head = Arguments(rest, valued, in_order=True)
    for subcommand in map(str.split, _RUNNERS.get(name, ())):
        if head.all_operands[: len(subcommand)] == subcommand:
            tail = Arguments(head.all_operands[len(subcommand) :], valued, in_order=True)
            moves = folder_options.replace("--project", "")  # which leaves the folder as it is
            folders = head.values(moves) + tail.values(moves)
            words = tail.all_operands
            return ["python", *words] if words[:1] == ["-"] else words, "".join(folders[-1:])
    return [], ""


def fixer_operands(name: str, rest: list[str]) -> list[str] | None:
    """What a fixer is told to rewrite, which may be nothing. None for other commands."""
    arguments = Arguments(rest, _FIXER_VALUED)
    operands = [word for word in arguments.all_operands if not word.startswith("+")]
    for key, files in ((" ".join([name, *operands[:1]]), operands[1:]), (name, operands)):
        if key in _HOOK_RUNNERS:
            return []
        if key in _FIXERS:
            needed, barred = _FIXERS[key]
            writes = arguments.has(needed) if needed else not _ONLY_LOOKS.intersection(rest)
            return files if writes and not arguments.has(barred) else None
    if name in _TASK_RUNNERS.split() and "--check" not in rest and any(map(_is_fixing_task, rest)):
        return []
    return None


def inline_script(name: str, rest: list[str], stdin: str) -> str:
    """The program that an interpreter is given on its command line or its standard input."""
    if name not in _INTERPRETERS:
        return ""
    holders, valued = _INTERPRETERS[name]
    arguments = Arguments(rest, f"{holders} {valued}", attached="-i -I -M", in_order=True)
    if scripts := arguments.values(holders):
        return "\n".join(scripts)
    return stdin if arguments.all_operands[:1] in ([], ["-"]) and not arguments.has("-m") else ""


def _is_fixing_task(word: str) -> bool:
    """Whether a word is like `lint:fix`, `fmt` or `--fix`, and unlike `format-check`."""
    parts = set(word.replace(":", "-").replace("_", "-").split("-"))
    is_task = word == "--fix" or not word.startswith("-")
    return is_task and "check" not in parts and bool(parts & _FIXING_TASKS)
