"""Names and TCP connections, without blocking."""

from __future__ import annotations

import _socket
import _thread
import errno
import os
from collections.abc import Callable, Generator

from clock import monotonic
from loop import READ, WRITE
from outcomes import EXHAUSTED, Blocked, or_else

lookups: dict[str, tuple[int, list]] = {}
accepting: set[tuple[str, int]] = set()


class Stream(_socket.socket):
    """The socket module's C half. The rest of it takes longer to import than most audits."""

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Unanswered(Blocked):
    """The C library gave up on a name, which no resolver has said is absent."""


def addresses_of(host: str) -> list:
    try:
        return _socket.getaddrinfo(host.encode(), 0, type=_socket.SOCK_STREAM)
    except _socket.gaierror as error:
        # The C library gives the same answer when it is out of descriptors. This then raises.
        os.close(os.dup(1))
        kind = Unanswered if error.errno == _socket.EAI_AGAIN else Blocked
        raise kind("not resolved") from None


def start_lookup(host: str) -> tuple[int, list]:
    """getaddrinfo blocks, so it gets a thread, which closes a pipe when it has the answer."""
    readable, writable = os.pipe()
    answer: list = []

    def look() -> None:
        try:
            answer.append(addresses_of(host))
        except Exception as error:
            answer.append(error)
        os.close(writable)

    _thread.start_new_thread(look, ())
    return readable, answer


def resolve(host: str, deadline: float) -> Generator:
    """Gives a list of (address family, address)."""
    if ":" in host:
        return [(_socket.AF_INET6, host)]
    if host.replace(".", "").isdigit():
        return [(_socket.AF_INET, host)]
    if host not in lookups:
        lookups[host] = start_lookup(host)
    readable, answer = lookups[host]
    if not (yield [readable], READ, deadline):
        raise Blocked("not resolved")
    if isinstance(answer[0], Exception):
        raise answer[0]
    return [(found[0], found[4][0]) for found in answer[0]]


def aim(stream: Stream, address: object) -> Stream:
    stream.setblocking(False)
    number = stream.connect_ex(address)
    if number in (0, errno.EINPROGRESS):
        return stream
    stream.close()
    # A blackhole route makes connect() fail with EINVAL.
    raise OSError(errno.ENETUNREACH if number == errno.EINVAL else number, "")


def pause_for(descriptor: int) -> float:
    """Spreads the attempts that wait for one server, which would otherwise all return at once."""
    return 0.03 + descriptor % 20 * 0.005


def first_connected(pending: dict[int, Stream], deadline: float) -> Generator:
    """Gives None at the deadline. Raises once all have failed."""
    while True:
        ready = yield list(pending), WRITE, deadline
        if not ready:
            return None
        for descriptor in ready:
            stream = pending.pop(descriptor)
            number = stream.getsockopt(_socket.SOL_SOCKET, _socket.SO_ERROR)
            # A reset means that the connection was made first.
            if number in (0, errno.ECONNRESET):
                return stream
            if not pending:
                raise OSError(number, "")


def start_connecting(addresses: list, port: int) -> dict[int, Stream]:
    pending: dict[int, Stream] = {}
    failure: Exception = Blocked("not resolved")
    for family, address in addresses:
        try:
            stream = aim(Stream(family), (address, port))
            pending[stream.fileno()] = stream
        except OSError as error:
            if error.errno in EXHAUSTED:
                raise
            failure = error
    if not pending:
        raise failure
    return pending


def connect(host: str, port: int, deadline: Callable[[], float]) -> Generator:
    """Tries all of the host's addresses at once, since a wall may stop only some of them.

    A server whose queue is full drops a connection as a wall would, and the kernel asks again only
    after a second. So one that has accepted others is dialled anew, beside the first attempt.
    """
    addresses = yield from resolve(host, deadline())
    pending, again = start_connecting(addresses, port), {}
    pause = pause_for(min(pending))
    while True:
        end = min(deadline(), monotonic() + pause)
        stream = yield from first_connected(pending, end)
        if stream:
            accepting.add((host, port))
            return stream
        if end >= deadline():
            raise Blocked("timed out")
        if (host, port) not in accepting:
            pause *= 2
            continue
        for descriptor, stale in again.items():
            pending.pop(descriptor, None)
            stale.close()
        again = or_else({}, start_connecting, addresses, port)
        pending.update(again)
