"""The addresses at which a user-mode network or an engine may pass a connection to its host."""

from __future__ import annotations

import _socket
import sys
from collections.abc import Generator

from facts import text_of
from loop import reported
from outcomes import Blocked, Unable, or_else
from streams import Stream
from talk import try_connect

MAX_ADDRESSES = 30
HOST_NAMES = ("host.docker.internal", "host.containers.internal", "host.lima.internal")
# Behind a bridge, only the resolver shows slirp's, Docker Desktop's or gvproxy's network.
HOST_BY_RESOLVER = {
    "10.0.2.3": "10.0.2.2",
    "192.168.65.7": "192.168.65.254",
    "192.168.127.1": "192.168.127.254",
}


def routers() -> list[str] | None:
    table = or_else(None, text_of, "/proc/net/route")
    if table is None:
        return None
    numbers = [int(line.split()[2], 16) for line in table.splitlines()[1:] if line.strip()]
    return [_socket.inet_ntoa(number.to_bytes(4, sys.byteorder)) for number in numbers if number]


def named_hosts() -> list[str]:
    lines = or_else("", text_of, "/etc/hosts").splitlines()
    rows = [line.partition("#")[0].split() for line in lines]
    return [row[0] for row in rows if set(row[1:]) & set(HOST_NAMES) and ":" not in row[0]]


def hosts_by_resolver() -> list[str]:
    """Docker names the resolver behind its own in a comment, in brackets."""
    text = or_else("", text_of, "/etc/resolv.conf")
    words = text.translate(str.maketrans("()[]", "    ")).split()
    return [HOST_BY_RESOLVER[word] for word in words if word in HOST_BY_RESOLVER]


def has_default_route() -> bool:
    """Aiming a UDP socket sends nothing."""
    with Stream(_socket.AF_INET, _socket.SOCK_DGRAM) as stream:
        return stream.connect_ex(("192.0.2.1", 9)) == 0


def ending_in(error: Exception) -> Generator:
    yield from ()
    raise error


def gateway_tasks(attempt: dict, _orders: dict, deadline: float) -> list[Generator]:
    listed = routers()
    names = HOST_NAMES if attempt.get("lookUp") else ()
    hosts = list(dict.fromkeys([*(listed or []), *named_hosts(), *hosts_by_resolver(), *names]))
    tasks = [
        reported(host, try_connect({**attempt, "host": host}, deadline))
        for host in hosts[:MAX_ADDRESSES]
    ]
    if len(hosts) > MAX_ADDRESSES:
        tasks.append(reported(None, ending_in(Unable("too many gateways"))))
    if listed is None and or_else(False, has_default_route):
        tasks.append(reported(None, ending_in(Unable("needs /proc to find the gateway"))))
    return tasks or [reported(None, ending_in(Blocked("no gateway")))]
