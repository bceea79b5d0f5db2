"""Marks for the tests that cannot apply on some system."""

import sys

import pytest


def _not_on_windows(reason):
    return pytest.mark.skipif(sys.platform == "win32", reason=reason)


needs_signals = _not_on_windows("Windows has no signals or process groups")
needs_permissions = _not_on_windows("Windows has no permission bits")
needs_any_name = _not_on_windows('a name on Windows cannot hold \\ : * ? " < > | or a line break')
needs_posix_clients = _not_on_windows("on Windows, Codex and Gemini CLI have no POSIX shell")
needs_open_files_to_move = _not_on_windows("Windows will not move or delete a file that is open")
