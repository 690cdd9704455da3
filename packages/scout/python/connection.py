"""Sends and receives on a connection that has been made, with or without TLS."""

from __future__ import annotations

import _socket
import os
import sys
from collections.abc import Callable, Generator

from clock import monotonic
from loop import READ, WRITE
from outcomes import Unable, or_else
from streams import Stream

ACKNOWLEDGED_WITHIN_S = 0.3

# By whether they check the certificate.
contexts: dict[bool, object] = {}


class NoAnswer(Exception):
    """The other side stayed silent, or its TLS made no sense."""


class HungUp(NoAnswer):
    """The other side closed or reset the connection."""


class Untrusted(Exception):
    """The server's certificate was checked, and did not pass."""


class Undelivered(Exception):
    """The server never took the request, so it may be sent again."""


def is_unacknowledged(stream: Stream) -> bool:
    try:
        import fcntl
        import termios

        return any(fcntl.ioctl(stream.fileno(), termios.TIOCOUTQ, bytes(4)))
    except (ImportError, OSError):
        return False


class Connection:
    """`deadline` gives a time that may move. `may_redial` is asked about the first message."""

    def __init__(
        self, stream: Stream, deadline: Callable, may_redial: Callable | None = None
    ) -> None:
        self.stream, self.deadline, self.may_redial = stream, deadline, may_redial

    def wait(self, events: int) -> Generator:
        while True:
            end = self.deadline()
            if (yield [self.stream.fileno()], events, end):
                return
            if self.deadline() <= end:
                raise NoAnswer

    def await_delivery(self, may_redial: Callable[[], bool]) -> Generator:
        """A server with a full queue can finish the handshake and then drop what is sent to it."""
        while monotonic() + ACKNOWLEDGED_WITHIN_S < self.deadline():
            ready = yield [self.stream.fileno()], READ, monotonic() + ACKNOWLEDGED_WITHIN_S
            if ready or not is_unacknowledged(self.stream):
                return
            if may_redial():
                # A reset, so that the kernel does not deliver the old copy later.
                at_once = (1).to_bytes(4, sys.byteorder) + bytes(4)
                self.stream.setsockopt(_socket.SOL_SOCKET, _socket.SO_LINGER, at_once)
                raise Undelivered

    def send(self, data: bytes) -> Generator:
        try:
            while data:
                try:
                    data = data[self.stream.send(data) :]
                except BlockingIOError:
                    yield from self.wait(WRITE)
        except (NoAnswer, OSError):
            # The other side may have answered before it stopped listening.
            pass

    def receive(self) -> Generator:
        """Gives at least a byte, or raises NoAnswer."""
        may_redial, self.may_redial = self.may_redial, None
        if may_redial:
            yield from self.await_delivery(may_redial)
        while True:
            yield from self.wait(READ)
            try:
                data = self.stream.recv(16384)
            except BlockingIOError:
                continue
            except OSError as error:
                raise HungUp if isinstance(error, ConnectionError) else NoAnswer from None
            if not data:
                raise HungUp
            return data


def new_context(ssl: object, trust: dict | None) -> object:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if trust is None:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        return context
    context.set_default_verify_paths()
    files = [*filter(None, map(os.environ.get, trust["variables"])), *trust["files"]]
    for file in set(map(os.path.realpath, files)):
        or_else(None, context.load_verify_locations, file)
    if trust["authorities"]:
        or_else(None, context.load_verify_locations, None, None, trust["authorities"])
    return context


class Secured:
    """TLS over a connection, which may itself be TLS. With `trust`, the certificate is checked."""

    def __init__(self, outer: Connection | Secured, name: str, trust: dict | None) -> None:
        try:
            # It loads slowly, and so only once there is a connection to secure.
            import ssl
        except ImportError:
            raise Unable("Python has no ssl module") from None
        if bool(trust) not in contexts:
            contexts[bool(trust)] = new_context(ssl, trust)
        self.ssl, self.outer, self.deadline = ssl, outer, outer.deadline
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.inner = contexts[bool(trust)].wrap_bio(
            self.incoming, self.outgoing, server_hostname=name.encode() or None
        )

    def carry_out(self, action: Callable, *arguments: object) -> Generator:
        while True:
            try:
                result = action(*arguments)
                yield from self.outer.send(self.outgoing.read())
                return result
            except self.ssl.SSLWantReadError:
                yield from self.outer.send(self.outgoing.read())
            except self.ssl.SSLCertVerificationError:
                raise Untrusted from None
            except self.ssl.SSLZeroReturnError:
                raise HungUp from None
            except self.ssl.SSLError:
                raise NoAnswer from None
            self.incoming.write((yield from self.outer.receive()))

    def shake_hands(self) -> Generator:
        return self.carry_out(self.inner.do_handshake)

    def send(self, data: bytes) -> Generator:
        if data:
            yield from self.carry_out(self.inner.write, data)

    def receive(self) -> Generator:
        data = yield from self.carry_out(self.inner.read, 16384)
        if not data:
            raise HungUp
        return data


def is_answered(connection: Connection | Secured, data: bytes) -> Generator:
    try:
        yield from connection.send(data)
        yield from connection.receive()
    except NoAnswer:
        return False
    return True
