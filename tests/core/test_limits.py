import re
from pathlib import Path

from refcoord.core import limits

UNITS = {"s": 1, "min": limits.MINUTE, "h": limits.HOUR, "d": limits.DAY}
UNITS |= {"": 1, "KiB": 1 << 10, "MiB": 1 << 20}


def value_of(spelling):
    if power := re.fullmatch(r"2\^(\d+)( - 1)?", spelling):
        return 2 ** int(power[1]) - bool(power[2])
    number, _, unit = spelling.partition(" ")
    return int(number.replace(",", "")) * UNITS[unit]


def test_the_spec_states_every_limit_with_its_value():
    spec = (Path(__file__).parents[2] / "spec/limits.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \| (.+?) \|", spec, re.MULTILINE)
    names = {name for name in vars(limits) if name.isupper()} - {"MINUTE", "HOUR", "DAY"}
    assert {name: value_of(value) for name, value in rows} == {n: getattr(limits, n) for n in names}
