"""JSON, SQLite, BLAKE2 and tree-sitter, without the imports that would double a hook's time.

Their C cores are private and change between releases, so only the Pythons that CI runs use them.
Any other gets the public modules.
"""

import os
import sys

TYPE_CHECKING = False
TESTED_PYTHONS = ((3, 11), (3, 12), (3, 13), (3, 14), (3, 15))

USES_PRIVATE_MODULES = (
    sys.implementation.name == "cpython"
    and sys.version_info[:2] in TESTED_PYTHONS
    and os.environ.get("REFCOORD_PUBLIC_MODULES") != "1"
)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    ObjectHook = Callable[[dict[str, Any]], Any] | None

if TYPE_CHECKING or not USES_PRIVATE_MODULES:
    import json
    from hashlib import blake2b as blake2b
    from sqlite3 import connect as connect

    def loads(text: str, object_hook: "ObjectHook" = None) -> "Any":
        """Decode JSON. Raises `ValueError` unless the text is one value."""
        try:
            return json.loads(text.strip(), object_hook=object_hook)
        except RecursionError:
            raise ValueError("not JSON") from None

    def dumps(value: object) -> str:
        """Encode as one line of ASCII JSON."""
        return json.dumps(value, default=str, separators=(",", ":"), allow_nan=False)

    def tree_sitter_package(name: str) -> "Any":
        """Load tree-sitter or one of its grammars."""
        return __import__(name)

else:
    import _json
    from _blake2 import blake2b as blake2b
    from _functools import _lru_cache_wrapper

    _Namespace = type(sys.implementation)  # `types.SimpleNamespace`, without that import

    def _import_beside(name: str, absent: str, stand_in: object) -> "Any":
        """Import a module while a stand-in takes the place of another that it would load."""
        if name in sys.modules or absent in sys.modules:
            __import__(name)
        else:
            sys.modules[absent] = stand_in
            try:
                __import__(name)
            finally:
                del sys.modules[absent]
        return sys.modules[name]

    # SQLite imports `functools`, and with it `collections`, only to keep `lru_cache` for its
    # statements. The C half of that function serves as well.
    def _lru_cache(size: int) -> "Any":
        return lambda function: _lru_cache_wrapper(function, size, False, tuple)

    connect = _import_beside("_sqlite3", "functools", _Namespace(lru_cache=_lru_cache)).connect

    def loads(text: str, object_hook: "ObjectHook" = None) -> "Any":
        options = _Namespace(
            strict=True,
            object_hook=object_hook,
            object_pairs_hook=None,
            array_hook=None,
            parse_int=int,
            parse_float=float,
            parse_constant=float,
        )
        text = text.strip()
        scan = _json.make_scanner(options)
        try:
            value, end = scan(text, 0)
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

    def tree_sitter_package(name: str) -> "Any":
        """Load the package's C module alone. The Python around it takes ten times as long."""
        stand_in = type(sys)(name)
        stand_in.__path__ = [os.path.join(folder, name) for folder in sys.path]
        return _import_beside(f"{name}._binding", name, stand_in)
