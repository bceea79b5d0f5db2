"""Runs inside an empty network namespace: serves a model's API there and starts a client.

Usage: stand_in.py DESCRIPTOR COMMAND...

It knows no API. Each request goes to the test through the inherited descriptor, and the test's
reply goes back to the client, so the client waits for as long as the test is busy.
"""

import fcntl
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.connection import Connection

# Any port is free, because each client has a namespace to itself.
HOST, PORT = "127.0.0.1", 8000
URL = f"http://{HOST}:{PORT}"

SIOCSIFFLAGS = 0x8914
IFF_UP = 0x1


def bring_up_loopback():
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def relay_to(test):
    one_at_a_time = threading.Lock()

    class Relay(BaseHTTPRequestHandler):
        def do_POST(self):
            request = self.rfile.read(int(self.headers["Content-Length"]))
            with one_at_a_time:
                test.send_bytes(request)
                content_type, reply = test.recv()
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(reply.encode())

        def log_message(self, *_):
            """Keep the client's output its own."""

    return Relay


def main(descriptor, *command):
    bring_up_loopback()
    server = ThreadingHTTPServer((HOST, PORT), relay_to(Connection(int(descriptor))))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
