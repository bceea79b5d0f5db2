"""This clone's own fragments, as files, so that a damaged database cannot lose one."""

from pathlib import Path

import msgspec

from refcoord.core.model import Fragment
from refcoord.git.worktree import Worktree
from refcoord.protocol.records import FragmentEntry
from refcoord.system.files import remove, write_atomically

FOLDER = "inbox"


def save_fragment(tree: Worktree, fragment: Fragment) -> None:
    entry = msgspec.convert(vars(fragment), FragmentEntry)
    write_atomically(_path(tree, fragment.id), msgspec.json.encode(entry), durable=True)


def delete_fragment(tree: Worktree, fragment_id: str) -> None:
    remove(_path(tree, fragment_id))


def saved_ids(tree: Worktree) -> set[str]:
    return {file.stem for file in Path(tree.state_path(FOLDER)).glob("*.json")}


def load_fragment(tree: Worktree, fragment_id: str) -> Fragment | None:
    """Read a saved fragment. A file that is damaged, or has just gone, gives None."""
    try:
        entry = msgspec.json.decode(Path(_path(tree, fragment_id)).read_bytes(), type=FragmentEntry)
    except (msgspec.DecodeError, UnicodeDecodeError, FileNotFoundError):
        return None
    return Fragment(**msgspec.structs.asdict(entry))


def _path(tree: Worktree, fragment_id: str) -> str:
    return tree.state_path(FOLDER, f"{fragment_id}.json")
