"""The shell fragment through which hooks find this account's installation of refcoord."""

import os
import shlex
from pathlib import Path

from refcoord.install.templates import template
from refcoord.storage.state.account import account_path
from refcoord.storage.system.files import write_atomically
from refcoord.storage.system.interpreter import package_folder, python_command


def install_launcher() -> None:
    """Point every hook of this account at the running installation."""
    interpreter, *arguments = python_command("refcoord.hook")
    fragment = template("launcher.sh").format(
        interpreter=shlex.quote(interpreter),
        # Not the folder itself: a `__pycache__` can keep it there after the package is removed.
        package=shlex.quote(Path(package_folder(), "__init__.py").as_posix()),
        arguments=shlex.join(arguments),
    )
    write_atomically(account_path("launcher"), os.fsencode(fragment))
