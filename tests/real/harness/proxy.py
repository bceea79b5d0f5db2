"""A TCP proxy between two loopback ports that drops, delays and stalls connections."""

import random
import socket
import socketserver
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from select import select

from tests.real.harness.processes import LOOPBACK

# The share of connections that meet each fault. A stall lasts until the client gives up.
FAULTS = {"drop": 0.12, "delay": 0.04, "stall": 0.02}
# Git takes about three requests on a connection, and the last reply says whether a push landed.
_TURNS = (0, 1, 2, 3, 4, 5, 5, 5)
_LONGEST_DELAY = 3
_LINGER = 10
_CHUNK = 1 << 16


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, server_port, seed):
        super().__init__((LOOPBACK, 0), None)
        self.port = self.server_address[1]
        self.faulty = False
        self.counts = Counter()
        self._server_port = server_port
        self._chance = random.Random(seed)

    def finish_request(self, client, _address):
        self.counts["connections"] += 1
        with socket.create_connection((LOOPBACK, self._server_port)) as server:
            with suppress(OSError):
                self._relay(client, server)
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
            # The server does not learn of the loss at once, and finishes what it has received.
            server.settimeout(_LINGER)
            _swallow(server)

    def _relay(self, client, server):
        weights = [*FAULTS.values(), 1 - sum(FAULTS.values())]
        [fault] = self._chance.choices([*FAULTS, None], weights)
        faulty_turn, turn, speaker = self._chance.choice(_TURNS), 0, client
        while True:
            source = select([client, server], [], [])[0][0]
            if not (data := source.recv(_CHUNK)):
                return
            turn, speaker = turn + (source is not speaker), source
            if fault and self.faulty and turn == faulty_turn:
                self.counts[f"{fault} {'request' if source is client else 'reply'}"] += 1
                if fault == "stall":
                    _swallow(client)
                if fault != "delay":
                    return
                time.sleep(self._chance.uniform(0, _LONGEST_DELAY))
                fault = None
            (server if source is client else client).sendall(data)


def _swallow(connection):
    with suppress(OSError):
        while connection.recv(_CHUNK):
            pass


@contextmanager
def running_proxy(server_port, seed):
    with Proxy(server_port, seed) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
