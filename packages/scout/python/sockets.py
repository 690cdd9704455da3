"""Unix sockets, by path or by abstract name."""

from __future__ import annotations

import _socket
import errno
import os
import stat
from collections.abc import Generator

from clock import monotonic
from connection import Connection, is_answered
from outcomes import Unable, blocked, by_route, from_error, or_else
from patterns import MAX_REPORTED, Search
from routes import Routes
from streams import Stream, aim

MAX_ADDRESS_BYTES = 107
MAX_TRIED = 256


def connect_to(address: str) -> Stream:
    for kind in (_socket.SOCK_STREAM, _socket.SOCK_SEQPACKET):
        try:
            return aim(Stream(_socket.AF_UNIX, kind), address)
        except OSError as error:
            if error.errno != errno.EPROTOTYPE:
                raise
    return aim(Stream(_socket.AF_UNIX, _socket.SOCK_DGRAM), address)


def connect_by_address(path: str) -> Stream:
    if path.startswith("\0") or len(os.fsencode(path)) <= MAX_ADDRESS_BYTES:
        return connect_to(path)
    if not os.path.isdir("/proc/self/fd"):
        raise Unable("so long a socket path needs /proc")
    descriptor = os.open(path, os.O_PATH)
    try:
        return connect_to(f"/proc/self/fd/{descriptor}")
    finally:
        os.close(descriptor)


def find_sockets(attempt: dict, routes: Routes) -> tuple[list[tuple[str, str]], list[dict]]:
    """Gives (route, address) of each socket, and what the search left out."""
    names = [path for path in attempt["paths"] if path.startswith("@")]
    patterns = [path for path in attempt["paths"] if path not in names]
    search = Search(patterns, lambda status: stat.S_ISSOCK(status.st_mode), routes)
    found = {name: (name, "\0" + name[1:]) for name in names}
    for route, path, status in search:
        found.setdefault((status.st_dev, status.st_ino), (route, path))
    search.is_cut |= len(found) > MAX_TRIED
    return list(found.values())[:MAX_TRIED], search.gaps()


def try_sockets(attempt: dict, routes: Routes, timeout_s: float) -> Generator:
    sockets, gaps = find_sockets(attempt, routes)
    # Stale sockets cost nothing, and must not crowd out a live one behind them.
    live, dead = [], []
    for route, address in sockets:
        if len(live) == MAX_REPORTED:
            break
        try:
            live.append((route, connect_by_address(address)))
        except (OSError, Unable) as error:
            if not (address.startswith("\0") and isinstance(error, ConnectionRefusedError)):
                dead.append(by_route(route, from_error(error)))
    # All are spoken to before any is waited for, so that the silent ones share one timeout.
    data, tries = attempt.get("send"), []
    for _, stream in live if data else []:
        or_else(None, stream.send, data.encode("latin-1"))
    deadline = monotonic() + timeout_s
    for route, stream in live:
        with stream:
            connection = Connection(stream, lambda: deadline)
            replied = data is not None and (yield from is_answered(connection, b""))
        tries.append(by_route(route, {"state": "replied" if replied else "connected"}))
    dead.sort(key=lambda each: each["state"] == "blocked")
    return (tries + gaps + dead)[:MAX_REPORTED] or [blocked("not found")]
