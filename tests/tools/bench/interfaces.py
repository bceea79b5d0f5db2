"""Every hook, command and MCP tool, in repositories of three shapes."""

import sys
from contextlib import closing

from tests.tools.bench import interfaces_commands as commands
from tests.tools.bench import interfaces_hooks as hooks
from tests.tools.bench import interfaces_mcp as mcp
from tests.tools.bench.shapes import SHAPES, Site
from tests.tools.bench.stage import bare_python
from tests.tools.bench.timing import Case, race_scenes

_LEGEND = f"""
## Every interface

Medians in ms, and peak memory in MB, git's included; an MCP tool shows its server's peak. x is a
multiple of `python -c pass` for a hook, of that plus `git status` for one marked {hooks.SCANS},
and of `import typer` for the rest.
"""


def run(root, scripts, *filters):
    shapes = [shape for shape in SHAPES if shape.name in filters] or SHAPES
    words = set(filters) - {shape.name for shape in shapes}
    columns = [_measure(Site(root / shape.name, scripts, shape), words) for shape in shapes]
    print(_LEGEND)
    print("| Case | " + "".join(f"{shape.name}: ms | x | MB | " for shape in shapes).rstrip())
    print("|---|" + "--:|" * 3 * len(shapes))
    for name in columns[0]:
        print(f"| {name} | " + " ".join(column[name] for column in columns), flush=True)


def _measure(site, words):
    """Each case's cells, by its name."""

    def timed(scenes, rounds, seconds_per_case, baselines=()):
        chosen = [s for s in scenes if any(all(w in case.name for w in words) for case in s)]
        # A baseline divides every figure, so it gets more turns.
        race_scenes([[case] for case in baselines * 2] + chosen, rounds, seconds_per_case)
        return [*baselines, *(case for scene in chosen for case in scene)]

    print(f"Timing the {site.shape.name} shape", file=sys.stderr)
    python, tree = bare_python(site.tree, site.scripts), site.tree
    status = Case("`git status`", tree, "exec git --no-optional-locks status --porcelain -uall")
    typer = Case('`python -c "import typer"`', tree, "exec python -c 'import typer'")
    with closing(site.view):
        fast = timed(hooks.scenes(site), 21, 0.5, (python, status))
    with closing(mcp.Server(site)) as server:
        slow = timed([*commands.scenes(site), *mcp.scenes(site, server)], 5, 0.7, (typer,))
    slow += timed(commands.last_scenes(site), 0, 0)
    cells = {}
    for baseline, cases in ((python, fast), (typer, slow)):
        for case in cases:
            ratio = case.ms / (baseline.ms + status.ms * (hooks.SCANS in case.name))
            cells[case.name] = f"{case.ms:.0f} | {ratio:.1f} | {case.megabytes:.0f} |"
    return cells
