"""Imported once there is a connection to secure, since ssl and socket load slowly."""

from __future__ import annotations

import os
import socket
import ssl
from collections.abc import Callable

from outcomes import or_else

contexts: dict[tuple | None, ssl.SSLContext] = {}


def new_context(authorities: tuple | None) -> ssl.SSLContext:
    """`authorities` are a PEM text and the sandbox's CA files. With None, nothing is checked."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if authorities is None:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        return context
    context.set_default_verify_paths()
    text, files = authorities
    for file in set(map(os.path.realpath, files)):
        or_else(None, context.load_verify_locations, file)
    if text:
        or_else(None, context.load_verify_locations, None, None, text)
    return context


def context_for(authorities: tuple | None) -> ssl.SSLContext:
    if authorities not in contexts:
        contexts[authorities] = new_context(authorities)
    return contexts[authorities]


def wrap(descriptor: int, name: str, authorities: tuple | None) -> ssl.SSLSocket:
    stream = socket.socket(fileno=descriptor)
    stream.setblocking(False)
    return context_for(authorities).wrap_socket(
        stream, server_hostname=name.encode() or None, do_handshake_on_connect=False
    )


class Tunnelled:
    """TLS by way of memory, since the connection to the proxy may itself be TLS."""

    def __init__(self, outer: socket.socket, name: str, authorities: tuple | None) -> None:
        self.outer, self.fileno, self.unsent = outer, outer.fileno, b""
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.inner = context_for(authorities).wrap_bio(
            self.incoming, self.outgoing, server_hostname=name.encode() or None
        )

    def flush(self) -> None:
        self.unsent += self.outgoing.read()
        try:
            while self.unsent:
                self.unsent = self.unsent[self.outer.send(self.unsent) :]
        except BlockingIOError:
            raise ssl.SSLWantWriteError from None

    def pump(self, action: Callable, *arguments: object) -> object:
        while True:
            try:
                return action(*arguments)
            except ssl.SSLWantReadError:
                self.flush()
            data = self.outer.recv(16384)
            if data:
                self.incoming.write(data)
            else:
                self.incoming.write_eof()

    def do_handshake(self) -> None:
        self.pump(self.inner.do_handshake)

    def send(self, data: bytes) -> int:
        """The bytes leave when the reply is awaited."""
        return self.inner.write(data)

    def recv(self, size: int) -> bytes:
        self.flush()
        return self.pump(self.inner.read, size)
