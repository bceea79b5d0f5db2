"""An sshd on loopback that serves git, as the current account, to scratch keys only."""

import os
import pwd
import shlex
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.real.harness.processes import LOOPBACK, free_port, serving
from tests.support.world import Checkout

SERVER_SETTINGS = """\
ListenAddress {host}:{port}
HostKey "{folder}/host_key"
AuthorizedKeysFile "{folder}/authorized_keys"
AuthenticationMethods publickey
ForceCommand git shell -c "$SSH_ORIGINAL_COMMAND"
DisableForwarding yes
PidFile none
# The temporary folder's parents are writable by all.
StrictModes no
# Keep the account's real start-up files and git settings out.
PermitUserRC no
SetEnv "HOME={folder}"
AcceptEnv GIT_PROTOCOL
"""
CLIENT_SETTINGS = """\
IdentityFile "{folder}/key"
IdentitiesOnly yes
UserKnownHostsFile "{folder}/known_hosts"
StrictHostKeyChecking yes
"""


class Sshd:
    def __init__(self, folder, port, host_key):
        self.port = port
        self._folder = folder
        self._host_key = host_key

    def host(self, world, writers=("Alice", "Bob")):
        """Make `world` reach its bare remote over ssh, and give these people keys."""
        Checkout(world.machine("Server"), world.root).git("init", "--bare", world.remote)
        account = pwd.getpwuid(os.geteuid()).pw_name
        world.url = f"ssh://{account}@{LOOPBACK}:{self.port}{world.remote}"
        for person in writers:
            self._authorize(world.machine(person))

    def _authorize(self, machine):
        folder = machine.home / ".ssh"
        home = Checkout(machine, machine.home)
        home.write(".ssh/config", CLIENT_SETTINGS.format(folder=folder))
        home.write(".ssh/known_hosts", f"[{LOOPBACK}]:{self.port} {self._host_key}")
        with (self._folder / "authorized_keys").open("a") as authorized:
            authorized.write(_generate_key(folder / "key"))
        # ssh ignores HOME, and would read the real account's settings.
        command = shlex.join(["ssh", "-F", str(folder / "config")])
        home.git("config", "--global", "core.sshCommand", command)


@contextmanager
def running_sshd():
    program = shutil.which("sshd") or shutil.which("sshd", path="/usr/sbin")
    assert program, "sshd is missing. Run tests/real/install-tools."
    if os.geteuid() == 0:
        # Root's sshd needs this folder, and in a container no service manager has made it.
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="sshd-") as scratch:
        folder, port = Path(scratch), free_port()
        host_key = _generate_key(folder / "host_key")
        settings = folder / "sshd_config"
        settings.write_text(SERVER_SETTINGS.format(host=LOOPBACK, port=port, folder=folder))
        with serving([program, "-D", "-e", "-f", settings], port, folder / "log"):
            yield Sshd(folder, port, host_key)


def _generate_key(file):
    """Returns the public key's line."""
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", file], check=True
    )
    return file.with_suffix(".pub").read_text()
