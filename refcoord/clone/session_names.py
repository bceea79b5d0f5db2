"""Short, readable names for agent sessions."""

from collections.abc import Iterator
from itertools import count
from zlib import crc32

_ADJECTIVES = """
    able amber azure bold brave brief brisk calm civil clear cool coral crisp deft dry eager early
    even fair fast firm fleet fond frank fresh glad gold grand green hardy jade keen kind light
    lucid lunar merry mild neat noble olive plain polar proud quick quiet rapid ready ruby sage
    sharp shy sleek solar spry still sunny swift tall tidy vivid warm wise young
"""
_ANIMALS = """
    ant bear bee bison boar carp cat cod colt crab crane crow deer dove duck eagle eel elk emu
    finch fox frog gecko goat goose gull hare hawk heron ibis jay kite koala lark lemur lion llama
    lynx mole moose moth newt orca otter owl panda pike puma quail raven robin seal sloth stork
    swan tern tiger toad trout vole whale wolf wren yak
"""


def candidate_names(conversation: str) -> Iterator[str]:
    """Names for a conversation, best first. It gets the same ones in every repository."""
    adjectives, animals = _ADJECTIVES.split(), _ANIMALS.split()
    rest, animal = divmod(crc32(conversation.encode(errors="replace")), len(animals))
    name = f"{adjectives[rest % len(adjectives)]}-{animals[animal]}"
    yield name
    yield from (f"{name}-{number}" for number in count(2))
