"""A Gitea on loopback: private repositories over HTTP, with LFS, behind a credential helper."""

import base64
import json
import os
import pwd
import shutil
import subprocess
import tempfile
import uuid
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from tests.real.harness.processes import LOOPBACK, free_port, serving
from tests.real.harness.tools import conda_program
from tests.support.world import Checkout

OWNER = "owner"
PASSWORD = "scratch-password"
SETTINGS = """\
[server]
HTTP_ADDR = {host}
HTTP_PORT = {port}
ROOT_URL = http://{host}:{port}/
DISABLE_SSH = true
LFS_START_SERVER = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
"""


class Gitea:
    def __init__(self, port, folder, pid, as_server):
        self.port, self.pid = port, pid
        self._folder = folder
        self._as_server = as_server
        self._tokens = {}

    def host(self, world, writers=("Alice", "Bob"), readers=()):
        """Give `world` a new private repository as its remote, and sign these people in."""
        name = uuid.uuid4().hex
        self._api("POST", "/user/repos", name=name, private=True, default_branch="main")
        world.url = f"http://{LOOPBACK}:{self.port}/{OWNER}/{name}.git"
        for permission, people in (("write", writers), ("read", readers)):
            for person in people:
                login = self._sign_in(world.machine(person))
                collaborator = f"/repos/{OWNER}/{name}/collaborators/{login}"
                self._api("PUT", collaborator, permission=permission)

    def repository_of(self, world):
        """The bare repository on the server's disk."""
        return self._folder / "data/gitea-repositories" / OWNER / world.url.rpartition("/")[2]

    def load(self, world, source):
        """Copy all refs of `source` to the server's disk. A push would run a hook for each."""
        bundle = self._folder / "loaded.bundle"
        source.git("bundle", "create", bundle, "--all")
        bundle.chmod(0o644)
        fetch = ["git", "-C", self.repository_of(world), "fetch", bundle, "refs/*:refs/*"]
        _administer(fetch, self._as_server)

    def _sign_in(self, machine):
        login = machine.name.lower()
        if login not in self._tokens:
            self._tokens[login] = self._register(login, machine.email)
        home = Checkout(machine, machine.home)
        home.write(
            ".git-credentials", f"http://{login}:{self._tokens[login]}@{LOOPBACK}:{self.port}\n"
        )
        home.git("config", "--global", "credential.helper", "store")
        return login

    def _register(self, login, email):
        """Returns a token: with a password, every request would pay for a slow hash."""
        account = {"username": login, "email": email, "password": PASSWORD}
        self._api("POST", "/admin/users", **account, must_change_password=False)
        token = self._api("POST", f"/users/{login}/tokens", name="git", scopes=["write:repository"])
        return token["sha1"]

    def _api(self, method, path, **fields):
        credentials = base64.b64encode(f"{OWNER}:{PASSWORD}".encode()).decode()
        headers = {"Authorization": f"Basic {credentials}", "Content-Type": "application/json"}
        with closing(HTTPConnection(LOOPBACK, self.port, timeout=120)) as connection:
            connection.request(method, f"/api/v1{path}", json.dumps(fields), headers)
            response = connection.getresponse()
            body = response.read()
        assert response.status < 300, f"{method} {path} answered {response.status}: {body}"
        return json.loads(body or "null")


@contextmanager
def running_gitea():
    # Not under pytest's folder, which only its owner can enter.
    with tempfile.TemporaryDirectory(prefix="gitea-") as scratch:
        folder, port = Path(scratch), free_port()
        settings = folder / "app.ini"
        settings.write_text(SETTINGS.format(host=LOOPBACK, port=port))
        # A copy, because this checkout may be closed to the account that runs it.
        program = shutil.copy(conda_program("gitea"), folder)
        gitea = [program, "--work-path", folder, "--config", settings]
        options = {"cwd": folder, "env": {"HOME": scratch, "PATH": os.environ["PATH"]}}
        if os.geteuid() == 0:
            options |= _hand_to_nobody(folder, settings)
        owner = ["--username", OWNER, "--password", PASSWORD, "--email", "owner@example.com"]
        _administer([*gitea, "migrate"], options)
        _administer([*gitea, "admin", "user", "create", "--admin", *owner], options)
        with serving([*gitea, "web"], port, folder / "log", **options) as server:
            yield Gitea(port, folder, server.pid, options)


def _hand_to_nobody(*paths):
    """Gitea refuses to run as root. Returns the options that start it as `nobody`."""
    nobody = pwd.getpwnam("nobody")
    for path in paths:
        os.chown(path, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _administer(command, options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stdout + done.stderr
