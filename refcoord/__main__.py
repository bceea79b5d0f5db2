"""`refcoord`: the entry point for people, and for agents in a shell."""

import sys

from refcoord.system.startup import run_and_exit


def main() -> None:
    run_and_exit(_run)


def _run() -> int:
    from refcoord.cli.main import run

    return run(sys.argv[1:])


if __name__ == "__main__":
    main()
