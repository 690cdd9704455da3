"""Sends and receives on a connection, with or without TLS."""

from __future__ import annotations

from collections.abc import Callable, Generator

from loop import READ, WRITE, reported, until_ready
from outcomes import Blocked, Unable
from streams import Stream, connect


class Untrusted(Exception):
    """The server's certificate was checked, and did not pass."""


def retry(stream: Stream, events: int, deadline: float, action: Callable) -> Generator:
    """Calls `action` until the socket is ready for it."""
    while True:
        try:
            return action()
        except OSError as error:
            wanted = {"SSLWantReadError": READ, "SSLWantWriteError": WRITE}.get(
                type(error).__name__
            )
            if wanted is None and not isinstance(error, BlockingIOError):
                raise
        yield from until_ready(stream.fileno(), wanted or events, deadline)


def start_tls(
    stream: Stream, name: str, deadline: float, authorities: str | None, in_tunnel: bool = False
) -> Generator:
    """Gives None if the handshake fails. With `authorities`, the certificate is checked."""
    try:
        import tls
    except ImportError:
        raise Unable("Python has no ssl module") from None

    try:
        if in_tunnel:
            secured = tls.Tunnelled(stream, name, authorities)
        else:
            secured = tls.wrap(stream.detach(), name, authorities)
        yield from retry(secured, READ, deadline, secured.do_handshake)
    except tls.ssl.SSLCertVerificationError:
        raise Untrusted from None
    except (Blocked, OSError):
        return None
    return secured


def receive(stream: Stream, deadline: float) -> Generator:
    """Gives the next bytes, or none if the other side closes or stays silent."""
    try:
        return (yield from retry(stream, READ, deadline, lambda: stream.recv(16384)))
    except (Blocked, OSError):
        return b""


def exchange(stream: Stream, data: bytes, deadline: float) -> Generator:
    try:
        while data:
            count = yield from retry(stream, WRITE, deadline, lambda rest=data: stream.send(rest))
            data = data[count:]
    except (Blocked, OSError):
        # The other side may have answered before it stopped listening.
        pass
    return (yield from receive(stream, deadline))


def bytes_of(attempt: dict, key: str) -> bytes | None:
    return attempt[key].encode("latin-1") if key in attempt else None


def greet(stream: Stream | None, data: bytes | None, deadline: float) -> Generator:
    if stream is None:
        return {"state": "connected"}
    with stream:
        replied = data is not None and (yield from exchange(stream, data, deadline))
    return {"state": "replied" if replied else "connected"}


def dial(
    host: str, port: int, tls_name: str | None, deadline: float, authorities: str | None = None
) -> Generator:
    """Gives None for a connection that was made, but on which TLS failed."""
    stream = yield from connect(host, port, deadline)
    if tls_name is None:
        return stream
    return (yield from start_tls(stream, tls_name, deadline, authorities))


def try_connect(attempt: dict, deadline: float) -> Generator:
    stream = yield from dial(attempt["host"], attempt["port"], attempt.get("tls"), deadline)
    return (yield from greet(stream, bytes_of(attempt, "send"), deadline))


def connect_tasks(attempt: dict, _orders: dict, deadline: float) -> list[Generator]:
    return [reported(None, try_connect(attempt, deadline))]
