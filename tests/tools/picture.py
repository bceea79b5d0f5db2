"""Saves what `refcoord peers` prints for the demo's team as docs/dashboard.svg."""

import io
import tempfile
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tests.support.world import World
from tests.tools.demo import put_a_team_to_work

PICTURE = Path(__file__).parents[2] / "docs" / "dashboard.svg"
COLUMNS = 80
# rich's own template loads its font from the web.
TEMPLATE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.screen {{ font: {char_height}px "DejaVu Sans Mono", Menlo, Consolas, monospace; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g class="screen" transform="translate({terminal_x}, {terminal_y})">{matrix}</g>
</svg>
"""


def main():
    with tempfile.TemporaryDirectory() as scratch:
        alice, _, _ = put_a_team_to_work(World(Path(scratch).resolve()))
        terminal = {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": str(COLUMNS)}
        shown = alice.refcoord("peers", env=terminal).out
    console = Console(file=io.StringIO(), record=True, width=COLUMNS)
    console.print(Text.from_ansi(f"$ refcoord peers\n{shown}".rstrip()))
    console.save_svg(str(PICTURE), title="", theme=MONOKAI, code_format=TEMPLATE, unique_id="peers")


if __name__ == "__main__":
    main()
