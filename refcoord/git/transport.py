"""Git commands that reach the network: bounded in time, and silent unless someone is watching."""

import os
import re
import subprocess
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from refcoord.core.errors import RefcoordError, RemoteError
from refcoord.git.config import GitConfig
from refcoord.git.run import failure_line, neutral_environment
from refcoord.system.tether import run_tethered

Config = list[tuple[str, str]]

OUR_REMOTE = "refcoord-sync"
_TRANSPORT_KEY = re.compile(
    r"(http|credential|url|ssh|protocol|safe)\.|core\.(sshcommand|askpass|gitproxy)$"
)
_REMOTE_KEYS = ("proxy", "proxyauthmethod", "uploadpack", "receivepack", "vcs")
_WANTS_A_PROMPT = re.compile(
    r"terminal prompts disabled|Permission denied \(|Host key verification failed"
)
_NO_HOUSEKEEPING: Config = [
    ("core.hooksPath", os.devnull),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
]
# Where git does outlive a killed refcoord, a stalled connection must not keep it for ever.
_GIVE_UP_ON_SILENCE: Config = [("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", "600")]
_AFTER_A_TIMEOUT = 5


@dataclass
class NetworkOptions:
    """How long to wait for the remote, and whether anyone could answer a prompt."""

    timeout: float
    background: bool = False
    # Given on a terminal. Called to clear the way before git may prompt there.
    before_prompt: Callable[[], None] | None = None


@dataclass(frozen=True)
class GitOutput:
    ok: bool
    out: bytes
    err: str

    @property
    def cause(self) -> str:
        return re.sub(r"(?<=://)[^/@\s]*@", "", failure_line(self.err))  # no URL's password


class Transport:
    def __init__(self, folder: str, config: GitConfig, network: NetworkOptions) -> None:
        self._folder = folder
        self._config = config
        self._network = network
        self._timeout = network.timeout
        self._prompting = False

    def output(self, *args: str, config: Config | None = None) -> bytes:
        reply = self.run(*args, config=config)
        if not reply.ok:
            raise RemoteError(reply.cause)
        return reply.out

    def run(self, *args: str, config: Config | None = None) -> GitOutput:
        reply = self._run(args, config or [])
        before_prompt = self._network.before_prompt
        if (
            before_prompt
            and not (reply.ok or self._prompting)
            and _WANTS_A_PROMPT.search(reply.err)
        ):
            before_prompt()
            self._prompting = True
            return self._run(args, config or [])
        return reply

    def _run(self, args: tuple[str, ...], config: Config) -> GitOutput:
        # In the worktree, because a relative remote URL starts from there.
        folder = self._folder
        command = ["git", *args]
        environment = self._environment(config)
        try:
            if self._prompting:
                done = subprocess.run(
                    command, cwd=folder, env=environment, input=b"", capture_output=True
                )
            else:
                done = run_tethered(command, folder, environment, self._timeout)
        except subprocess.TimeoutExpired:
            waited = self._timeout
            self._timeout = min(waited, _AFTER_A_TIMEOUT)
            raise RemoteError(f"the remote did not answer within {waited:g}s") from None
        return GitOutput(done.returncode == 0, done.stdout, done.stderr.decode(errors="replace"))

    def _environment(self, config: Config) -> dict[str, str]:
        environment = neutral_environment() | {"LC_ALL": "C"}
        hooks = {key.rpartition(".")[0] for key, _ in self._config.entries if key[:5] == "hook."}
        config = [*config, *_NO_HOUSEKEEPING, *_GIVE_UP_ON_SILENCE]
        config += [(f"{hook}.enabled", "false") for hook in hooks]
        if not self._prompting:
            environment["GIT_TERMINAL_PROMPT"] = "0"
        if self._network.background:
            config.append(("credential.interactive", "false"))
            environment |= self._no_windows()
        # Through the environment, because a command line would show tokens to every user.
        first = int(environment.get("GIT_CONFIG_COUNT") or 0)
        for index, (key, value) in enumerate(config, start=first):
            environment[f"GIT_CONFIG_KEY_{index}"] = key
            environment[f"GIT_CONFIG_VALUE_{index}"] = value
        return environment | {"GIT_CONFIG_COUNT": str(first + len(config))}

    def _no_windows(self) -> dict[str, str]:
        variables = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
        ssh = os.environ.get("GIT_SSH_COMMAND") or self._config.get("core.sshcommand")
        if not ssh and "GIT_SSH" not in os.environ:
            ssh = "ssh"
        if re.match(r"(\S*[/\\])?ssh(\.exe)?(\s|$)", ssh):
            variables["GIT_SSH_COMMAND"] = f"{ssh} -o BatchMode=yes"
        return variables


def borrowed_remote(repository: GitConfig, private: GitConfig, remote: str) -> Config:
    """What lets a private repository reach one of the user's remotes, as `OUR_REMOTE`."""
    return [*_unseen_transport_config(repository, private), *_definition(repository, remote)]


def _unseen_transport_config(repository: GitConfig, store: GitConfig) -> Config:
    """What lets the user's repository connect, less what the store reads from the same files."""
    seen = Counter(store.entries)
    unseen = []
    for entry in repository.entries:
        if seen[entry]:
            seen[entry] -= 1
        elif _TRANSPORT_KEY.match(entry[0]):
            unseen.append(entry)
    return unseen


def _definition(config: GitConfig, remote: str) -> Config:
    """The remote under our own name, without its push URLs, refspecs, mirroring or filter."""
    urls = config.values(f"remote.{remote}.url")
    url = urls[0] if urls else _require_url(remote)
    definition = [("url", url)]
    for key in _REMOTE_KEYS:
        definition += [(key, value) for value in config.values(f"remote.{remote}.{key}")]
    return under_our_name(definition)


def under_our_name(settings: Config) -> Config:
    return [(f"remote.{OUR_REMOTE}.{key}", value) for key, value in settings]


def _require_url(remote: str) -> str:
    from refcoord.core.config import is_remote_name

    if is_remote_name(remote):
        raise RefcoordError(
            f"sync.remote names a remote that this clone lacks. Add it: git remote add {remote} URL"
        )
    return remote
