"""A connection that fails as real ones do, and a remote whose refs get damaged."""

from refcoord.core.errors import RemoteError
from tests.support.simulation import Link


class Killed(BaseException):
    """The clone's process ends here."""


class FaultyLink(Link):
    def __init__(self, history, name):
        super().__init__(history.host)
        self.history, self.name = history, name
        self.is_cut, self.pushes = False, 0

    def fetch(self):
        self._connect()
        super().fetch()
        self.history.model.fetched(self.name)
        self.history.maybe_pause(self.name, "pause after a fetch")

    def push(self, changes):
        history, leases = self.history, self.tips()
        history.maybe_pause(self.name, "pause before a push")
        self._connect()
        self.maybe_die("kill before a push")
        self.pushes = number = self.pushes + 1
        if history.strikes("push that arrives late", self.name):
            history.in_flight.append(lambda: self.arrive(changes, leases, number))
            raise RemoteError("timed out")
        sent = dict(changes)
        if len(sent) > 1 and history.strikes("partly accepted push", self.name):
            del sent[history.chance.choice(sorted(sent))]
        accepted = self.arrive(sent, leases, number)
        history.maybe_pause(self.name, "pause before a reply")
        self.maybe_die("kill after a push")
        if history.strikes("lost reply", self.name):
            raise RemoteError("the connection was reset")
        self.seen = {ref: tip for ref, tip in (self.seen | accepted).items() if tip}
        if len(accepted) < len(changes):
            raise RemoteError("stale info")

    def arrive(self, changes, leases, number):
        """Each ref is decided by itself, as on a host without atomic pushes."""
        accepted = {}
        for ref, files in changes.items():
            if not self.lease_holds(ref, leases.get(ref)):
                self.history.counts["run", "pushes of a ref that lost a race"] += 1
                continue
            if files is None:
                self.host.refs.pop(ref, None)
            else:
                self.host.write(files, ref)
            accepted[ref] = self.host.refs.get(ref)
            self.history.accepted(self.name, ref, number)
        return accepted

    def lease_holds(self, ref, tip):
        return self.host.refs.get(ref) == tip

    def maybe_die(self, fault):
        if self.history.strikes(fault, self.name):
            raise Killed

    def _connect(self):
        if self.is_cut or self.history.strikes("dropped connection", self.name):
            raise RemoteError("the host cannot be reached")


def delete_refs(host, chance, _past):
    for ref in chance.choice([["claims"], list(host.refs)]):
        host.refs.pop(ref, None)


def rewind_refs(host, chance, past):
    earlier = chance.choice(past)
    if "claims" in earlier and chance.random() < 0.5:
        host.refs["claims"] = earlier["claims"]
    else:
        host.refs = dict(earlier)


def overwrite_ref(host, chance, _past):
    """With something that is not ours, or with the same less one file's content."""
    ref = chance.choice(["claims", chance.choice(["claims", *host.refs])])
    files = sorted(host.files(ref))
    if files and chance.random() < 0.5:
        host.write({chance.choice(files): b"overwritten"}, ref)
    else:
        host.write(dict.fromkeys(files) | {"README": b"not ours"}, ref)


DAMAGE = {
    "refs deleted": delete_refs,
    "refs rewound": rewind_refs,
    "ref overwritten": overwrite_ref,
}
