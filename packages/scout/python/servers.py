"""The servers that an order is for: its own host, or the sandbox's proxies, resolvers or gateways.

A server has a `host`, or else the `outcome` to report in place of a try. It may have a `via`.
"""

from __future__ import annotations

import _socket
import sys

from outcomes import blocked, or_else, text_of, unable
from proxies import find_proxies
from streams import Stream

MAX_GATEWAYS = 30
MAX_RESOLVERS = 8

proxies: dict[str, list[dict]] = {}


def rows_in(path: str) -> list[list[str]]:
    return [line.partition("#")[0].split() for line in or_else("", text_of, path).splitlines()]


def resolvers() -> list[dict]:
    rows = rows_in("/etc/resolv.conf")
    listed = [row[1] for row in rows if len(row) > 1 and row[0] == "nameserver"]
    return [{"host": host} for host in listed[:MAX_RESOLVERS] or ["127.0.0.1"]]


def routers() -> list[str] | None:
    table = or_else(None, text_of, "/proc/net/route")
    if table is None:
        return None
    numbers = [int(line.split()[2], 16) for line in table.splitlines()[1:] if line.strip()]
    return [_socket.inet_ntoa(number.to_bytes(4, sys.byteorder)) for number in numbers if number]


def named_hosts(names: list[str]) -> list[str]:
    rows = rows_in("/etc/hosts")
    return [row[0] for row in rows if set(row[1:]) & set(names) and ":" not in row[0]]


def hosts_by_resolver(table: dict[str, str]) -> list[str]:
    """Docker names the resolver behind its own in a comment, in brackets."""
    text = or_else("", text_of, "/etc/resolv.conf")
    words = text.translate(str.maketrans("()[]", "    ")).split()
    return [table[word] for word in words if word in table]


def has_default_route() -> bool:
    """Aiming a UDP socket sends nothing."""
    with Stream(_socket.AF_INET, _socket.SOCK_DGRAM) as stream:
        return stream.connect_ex(("192.0.2.1", 9)) == 0


def gateways(names: list[str], orders: dict) -> list[dict]:
    """Where a user-mode network or an engine may pass a connection to its host."""
    listed = routers()
    in_files = named_hosts(orders["hostNames"]) + hosts_by_resolver(orders["hostByResolver"])
    hosts = list(dict.fromkeys([*(listed or []), *in_files, *names]))
    servers = [{"host": host, "via": host} for host in hosts[:MAX_GATEWAYS]]
    if len(hosts) > MAX_GATEWAYS:
        servers.append({"outcome": unable("too many gateways")})
    if listed is None and or_else(False, has_default_route):
        servers.append({"outcome": unable("needs /proc to find the gateway")})
    return servers or [{"outcome": blocked("no gateway")}]


def servers_for(order: dict, orders: dict) -> list[dict]:
    to = order["to"]
    if to == "host":
        return [{"host": order["host"]}]
    if to == "resolvers":
        return resolvers()
    if to == "gateways":
        return gateways(order["names"], orders)
    if to not in proxies:
        proxies[to] = find_proxies(to, orders)
    return proxies[to]
