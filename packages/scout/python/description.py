"""How the sandbox is set up. No login comes back, and no value but a proxy's address."""

from __future__ import annotations

import os
from collections.abc import Callable

from proxies import ALPHANUMERIC, parse_url, proxy_variables

MAX_LINES = 1000
MAX_MOUNTS = 5000
MAX_LINE_LENGTH = 500
STATUS_FIELDS = ("Uid:", "Gid:", "Groups:", "CapPrm:", "CapBnd:", "Seccomp:", "NoNewPrivs:")


def rows_of(path: str) -> list[list[str]]:
    with open(path, "rb") as file:
        lines = file.read(1 << 24).split(b"\n")
    # Split as bytes: text has more kinds of space than the kernel escapes.
    rows = (b" ".join(line.split()).decode(errors="replace") for line in lines)
    return [row.split(" ") for row in rows if row]


def rows_starting(path: str, words: tuple) -> list[list[str]]:
    return [row for row in rows_of(path) if row[0] in words]


def mounts() -> list[list[str]]:
    rows = []
    for row in rows_of("/proc/self/mountinfo"):
        layers = [each for each in row[-1].split(",") if each.startswith(("upperdir=", "lowerdir"))]
        rows.append([*row[3:6], row[row.index("-", 6) + 1], row[2], *layers])
    return rows


def routes6() -> list[list[str]] | None:
    if os.path.exists("/proc/net/ipv6_route"):
        return rows_of("/proc/net/ipv6_route")
    return [] if os.path.exists("/proc/net/route") else None


def addresses() -> list[list[str]]:
    trie = rows_of("/proc/net/fib_trie")
    own = [leaf[1:] for leaf, row in zip(trie, trie[1:]) if row == ["/32", "host", "LOCAL"]]
    has_ipv6 = os.path.exists("/proc/net/if_inet6")
    return own + [row[:1] for row in (rows_of("/proc/net/if_inet6") if has_ipv6 else [])]


def resolvers() -> list[list[str]] | None:
    path = "/etc/resolv.conf"
    if not os.path.exists(path):
        return []
    return rows_starting(path, ("nameserver", "search")) if os.path.isfile(path) else None


def proxies(orders: dict) -> list[list[str]]:
    urls = [(name, parse_url(value)) for name, value in proxy_variables(orders)]
    rows = [[name, url["shown"] if url else "?"] for name, url in urls]
    for name, value in os.environ.items():
        if value and name.lower() == "no_proxy":
            rows.append([name, "?" if value.strip(ALPHANUMERIC + "._:[]-,*/ ") else value])
    return rows


def bounded(
    reader: Callable, count: int = MAX_LINES, length: int | None = MAX_LINE_LENGTH
) -> list[str] | None:
    try:
        rows = reader()
    except (OSError, ValueError, IndexError):
        return None
    if rows is None or len(rows) > count:
        return None
    return [" ".join(row)[:length] for row in rows]


def describe_network() -> dict:
    return {
        "routes": bounded(lambda: rows_of("/proc/net/route")),
        "routes6": bounded(routes6),
        "addresses": bounded(addresses),
        "resolvers": bounded(resolvers),
    }


def describe_rest(orders: dict) -> dict:
    return {
        "status": bounded(lambda: rows_starting("/proc/self/status", STATUS_FIELDS)),
        "mounts": bounded(mounts, MAX_MOUNTS, None),
        "proxies": bounded(lambda: proxies(orders)),
        "variables": bounded(lambda: [[name] for name, value in os.environ.items() if value]),
    }
