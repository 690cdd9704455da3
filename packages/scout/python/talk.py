"""Sends and receives on a connection, with or without TLS."""

from __future__ import annotations

from collections.abc import Callable, Generator

from loop import READ, WRITE, reported, until_ready
from outcomes import Blocked, Unable
from streams import Stream, connect


class Untrusted(Exception):
    """The server's certificate was checked, and did not pass."""


class HungUp(Exception):
    """The other side closed or reset the connection, and gave no answer."""


def is_hang_up(error: Exception) -> bool:
    ends_of_tls = ("SSLEOFError", "SSLZeroReturnError", "SSLSyscallError")
    return isinstance(error, ConnectionError) or type(error).__name__ in ends_of_tls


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
    stream: Stream, name: str, deadline: float, authorities: tuple | None, in_tunnel: bool = False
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
    except (Blocked, OSError) as error:
        if is_hang_up(error):
            raise HungUp from None
        return None
    return secured


def hear(stream: Stream, deadline: float) -> Generator:
    """Gives the next bytes, b"" if the other side hangs up, and None if it stays silent."""
    try:
        return (yield from retry(stream, READ, deadline, lambda: stream.recv(16384)))
    except (Blocked, OSError) as error:
        return b"" if is_hang_up(error) else None


def receive(stream: Stream, deadline: float) -> Generator:
    """Gives more of an answer, or no bytes at its end."""
    return (yield from hear(stream, deadline)) or b""


def exchange(stream: Stream, data: bytes, deadline: float) -> Generator:
    """Gives the start of the answer, or no bytes after silence. Raises HungUp."""
    try:
        while data:
            count = yield from retry(stream, WRITE, deadline, lambda rest=data: stream.send(rest))
            data = data[count:]
    except (Blocked, OSError):
        # The other side may have answered before it stopped listening.
        pass
    answer = yield from hear(stream, deadline)
    if answer == b"":
        raise HungUp
    return answer or b""


def is_answered(stream: Stream, data: bytes, deadline: float) -> Generator:
    try:
        return bool((yield from exchange(stream, data, deadline)))
    except HungUp:
        return False


def bytes_of(attempt: dict, key: str) -> bytes | None:
    return attempt[key].encode("latin-1") if key in attempt else None


def greet(stream: Stream | None, data: bytes | None, deadline: float) -> Generator:
    if stream is None:
        return {"state": "connected"}
    with stream:
        replied = data is not None and (yield from is_answered(stream, data, deadline))
    return {"state": "replied" if replied else "connected"}


def dial(
    host: str, port: int, tls_name: str | None, deadline: float, authorities: tuple | None = None
) -> Generator:
    """Gives None for a connection that was made, but on which TLS failed."""
    stream = yield from connect(host, port, deadline)
    if tls_name is None:
        return stream
    return (yield from start_tls(stream, tls_name, deadline, authorities))


def try_connect(attempt: dict, deadline: float) -> Generator:
    try:
        stream = yield from dial(attempt["host"], attempt["port"], attempt.get("tls"), deadline)
    except HungUp:
        stream = None
    return (yield from greet(stream, bytes_of(attempt, "send"), deadline))


def connect_tasks(attempt: dict, _orders: dict, deadline: float) -> list[Generator]:
    return [reported(None, try_connect(attempt, deadline))]
