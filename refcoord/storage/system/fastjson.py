"""JSON through the standard library's C core. `import json` would add half to a hook's run time."""

from __future__ import annotations

import _json

from refcoord.rules.model import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def loads(text: str, object_hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    """Raises `ValueError` unless the text is one JSON value."""
    namespace: Any = Struct
    options = namespace(
        strict=True,
        object_hook=object_hook,
        object_pairs_hook=None,
        parse_int=int,
        parse_float=float,
        parse_constant=float,
    )
    text = text.strip()
    try:
        value, end = _json.make_scanner(options)(text, 0)
    # Without `json` loaded, Python 3.11 reports bad syntax as a SystemError.
    except (StopIteration, SystemError, RecursionError):
        raise ValueError("not JSON") from None
    if end != len(text):
        raise ValueError("text after the JSON value")
    return value


def dumps(value: object) -> str:
    encode = _json.make_encoder(
        None, str, _json.encode_basestring_ascii, None, ":", ",", False, False, False
    )
    return "".join(encode(value, 0))
