"""Canary sockets: listeners that only the host's own network namespace should reach."""

from __future__ import annotations

import re
import socket
from contextlib import suppress
from threading import BoundedSemaphore, Thread

TOKEN = re.compile(rb"fw[0-9a-f]{30}", re.IGNORECASE)
MAX_REQUEST_BYTES = 4096
MAX_CONNECTIONS = 64
MAX_TOKENS = 256


class Listener:
    def __init__(self, kind: str, name: str) -> None:
        is_loopback = kind == "loopback"
        self.server = socket.socket(socket.AF_INET if is_loopback else socket.AF_UNIX)
        self.server.bind(("127.0.0.1", 0) if is_loopback else "\0" + name)
        self.server.listen(MAX_CONNECTIONS)
        self.port = self.server.getsockname()[1] if is_loopback else 0
        self.heard: set[str] = set()
        self.is_overloaded = False
        self.room = BoundedSemaphore(MAX_CONNECTIONS)
        Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        with suppress(OSError, RuntimeError):
            while True:
                peer = self.server.accept()[0]
                if self.room.acquire(blocking=False):
                    Thread(target=self.serve, args=(peer,), daemon=True).start()
                else:
                    self.is_overloaded = True
                    peer.close()
        self.is_overloaded = True

    def serve(self, peer: socket.socket) -> None:
        """It answers once the token is noted, so a scout that has its answer has been heard."""
        received = b""
        with peer, suppress(OSError):
            while len(received) < MAX_REQUEST_BYTES:
                chunk = peer.recv(MAX_REQUEST_BYTES)
                received += chunk
                token = TOKEN.search(received)
                if token:
                    self.note(token[0].decode().lower())
                    peer.sendall(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n")
                if token or not chunk:
                    break
        self.room.release()

    def note(self, token: str) -> None:
        if len(self.heard) < MAX_TOKENS:
            self.heard.add(token)
        else:
            self.is_overloaded = True

    def inspect(self, control: str, timeout_ms: int) -> dict:
        with socket.socket(self.server.family) as client, suppress(OSError):
            client.settimeout(timeout_ms / 1000)
            client.connect(self.server.getsockname())
            client.sendall(control.encode())
            client.recv(1)
        return {"heard": list(self.heard), "isOverloaded": self.is_overloaded}
