"""Finds the sandbox's proxies. Their URLs may hold a password, and never leave the scout."""

from __future__ import annotations

import os

from outcomes import MAX_TRIES, unable

USUAL_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}
DIGITS = "0123456789"
HEX_DIGITS = b"0123456789abcdefABCDEF"
ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" + DIGITS

# Those from tools' settings that may be tried. The search adds them before the first attempt.
from_files: list[dict] = []


def proxy_variables(orders: dict) -> list[tuple[str, str]]:
    """no_proxy is ignored, as it would be by an intruder."""
    variables, found = sorted(os.environ.items()), []
    for rule in orders["proxyVariables"]:
        endings = tuple(each[1:] for each in rule["names"] if each.startswith("*"))
        for name, value in variables:
            is_named = name.lower() in rule["names"] or name.lower().endswith(endings)
            if is_named and value and rule["holds"] in value.lower():
                found.append((name, value))
    return found


def percent_decoded(text: str) -> bytes:
    decoded, *pieces = os.fsencode(text).split(b"%")
    for piece in pieces:
        is_code = len(piece) >= 2 and not piece[:2].strip(HEX_DIGITS)
        decoded += bytes([int(piece[:2], 16)]) + piece[2:] if is_code else b"%" + piece
    return decoded


def parse_url(url: str) -> dict | None:
    """None if it is unclear, since a part of a login might then pass for the host.

    urllib takes longer to import than most audits.
    """
    scheme, mark, rest = url.strip().partition("://") if "://" in url else ("", "", url.strip())
    start, _, path = rest.replace("?", "/").replace("#", "/").partition("/")
    login, _, authority = start.rpartition("@")
    has_port = ":" in authority.rpartition("]")[2]
    host, _, port = authority.rpartition(":") if has_port else (authority, "", "")
    is_ipv6 = host.startswith("[") and host.endswith("]")
    host = host[1:-1] if is_ipv6 else host
    is_host = host and not host.strip(ALPHANUMERIC + (".:%" if is_ipv6 else "._-"))
    is_port = len(port) <= 5 and not port.strip(DIGITS) and 0 < int(port or 1) < 65536
    if not is_host or not is_port or scheme.strip(ALPHANUMERIC) or "@" in path:
        return None
    return {
        "shown": scheme + mark + authority,
        "authority": authority,
        "host": host,
        "port": int(port or 0),
        "login": login and [percent_decoded(each) for each in login.partition(":")[::2]],
    }


def server_at(url: str, scheme: str) -> dict:
    server = parse_url(url)
    if scheme not in USUAL_PORTS:
        return {"outcome": unable("not a SOCKS5 proxy")}
    if not server:
        return {"outcome": unable("the URL cannot be parsed")}
    return {**server, "port": server["port"] or USUAL_PORTS[scheme], "is_tls": scheme == "https"}


def given_proxies(orders: dict) -> list[dict]:
    """Those of the config and the variables."""
    listed = [("$" + name, url) for name, url in proxy_variables(orders)]
    found: dict[str, dict] = {}
    for via, value in [("network.proxy", orders.get("proxy", "")), *listed]:
        url = value.strip() if "://" in value else "http://" + value.strip()
        scheme = url.partition("://")[0].lower()
        if value.strip():
            found.setdefault(url, {"via": via, "scheme": scheme, **server_at(url, scheme)})
    return list(found.values())


def all_proxies(orders: dict) -> list[dict]:
    return given_proxies(orders) + from_files


def find_proxies(kind: str, orders: dict) -> list[dict]:
    listed = all_proxies(orders)
    of_kind = [at for at in listed if (at["scheme"] in ("http", "https")) == (kind == "proxy")]
    return of_kind[:MAX_TRIES]
