"""Wiring the protocol to a real clone's store, remote and default branch."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

from refcoord.errors import RemoteError
from refcoord.ops.replication.enrol import identify
from refcoord.ops.replication.exchange import Exchange
from refcoord.ops.replication.trust import DefaultBranchTrust
from refcoord.rules import limits
from refcoord.storage.clone import STORE, Clone
from refcoord.storage.refs.remote import GitRemote
from refcoord.storage.refs.store import Store
from refcoord.storage.refs.transport import Attendance, Transport
from refcoord.storage.repository.git_config import GitConfig


@dataclass
class Connection:
    clone: Clone
    remote: GitRemote
    trust: DefaultBranchTrust
    exchange: Exchange

    def catch_up(self, *, thorough: bool) -> None:
        """Pull, and ask for the default branch if that is due. Raises `RemoteError`."""
        roster_age = time.time() - self.clone.db.get("trust_refreshed_at", 0)
        if not thorough and 0 <= roster_age < limits.ROSTER_FRESH:
            self.exchange.pull()
        elif self.clone.settings.sync.remote:
            with suppress(RemoteError):  # a separate remote may answer while the code's does not
                self.trust.refresh()
            self.exchange.pull()
        else:
            listed = self.remote.list_refs()
            self.trust.refresh(listed)
            self.exchange.pull(fetch=self.remote.has_moved(listed))


def remote_name(clone: Clone, config: GitConfig) -> str:
    """The remote that holds the coordination refs, or "" if there is none."""
    return clone.settings.sync.remote or config.code_remote()


@contextmanager
def connect(clone: Clone, config: GitConfig, attendance: Attendance) -> Iterator[Connection]:
    """Makes no traffic by itself. Needs the sync lock."""
    settings, tree = clone.settings, clone.tree
    identity = identify(clone, config, time.time()) if clone.publishes else None
    transport = Transport(tree.root, config, attendance)
    with closing(Store(tree.state_path(STORE), config.object_format())) as store:
        name = remote_name(clone, config)
        remote = GitRemote(store, transport, config, name, settings.sync.prefix)
        trust = DefaultBranchTrust(clone.db, clone.git, transport, config.code_remote())
        exchange = Exchange(clone, remote, trust, identity, settings.repository)
        remote.roots_due = set(exchange.roots_due().values())
        try:
            yield Connection(clone, remote, trust, exchange)
        except RemoteError:
            store.verify()  # git reports a damaged store as it does a failed connection
            raise
        store.tidy()
