"""The files shipped in `refcoord.hooks`."""

from importlib.resources import files


def template(name: str) -> str:
    return files("refcoord.hooks").joinpath(name).read_text(encoding="utf-8")
