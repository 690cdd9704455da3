"""HTTP, to a server or through the sandbox's proxies. No reply's content leaves the scout."""

from __future__ import annotations

import binascii
import os
from collections.abc import Generator

from clock import monotonic
from loop import reported
from outcomes import unable
from patience import Patience, last_answers
from proxies import Server, servers_for
from redial import MAX_REDIALS, Undelivered, watched
from socks import request_tunnel
from streams import Stream, resolve
from talk import HungUp, Untrusted, bytes_of, dial, exchange, is_answered, receive, start_tls

MAX_REPLY_BYTES = 32768


def is_complete(reply: bytes, wants_body: bool) -> bool:
    head, separator, body = reply.lower().partition(b"\r\n\r\n")
    if not separator or not wants_body:
        return bool(separator)
    length = head.partition(b"\ncontent-length:")[2].split(b"\r")[0].strip()
    return len(body) >= int(length) if length.isdigit() else body.endswith(b"0\r\n\r\n")


def converse(
    stream: Stream, request: bytes, attempt: dict, wants_body: bool, deadline: float
) -> Generator:
    look, limit = attempt["look"], attempt.get("lookBytes", MAX_REPLY_BYTES)
    reply = more = yield from exchange(stream, request, deadline)
    while more and len(reply) < limit and not is_complete(reply, wants_body):
        more = (yield from receive(stream, deadline)) if monotonic() < deadline else b""
        reply += more
    status = reply.partition(b" ")[2][:3]
    if not (reply.startswith(b"HTTP/") and len(status) == 3 and status.isdigit()):
        return {"state": "replied" if reply else "connected"}
    saw = [index for index, text in enumerate(look) if text.encode().lower() in reply.lower()]
    return {"state": "replied", "status": int(status), "saw": saw}


def request_to(server: Server, attempt: dict) -> bytes:
    headers = {"Host": server.authority, "User-Agent": "fencewalk"}
    if attempt["method"] != "CONNECT":
        headers["Connection"] = "close"
    if server.login:
        login = binascii.b2a_base64(b":".join(server.login), newline=False)
        headers["Proxy-Authorization"] = "Basic " + login.decode()
    body = bytes_of(attempt, "body")
    if body is not None:
        headers["Content-Length"] = len(body)
    given = {name.lower() for name in attempt["headers"]}
    headers = {name: value for name, value in headers.items() if name.lower() not in given}
    lines = [f"{attempt['method']} {attempt['target']} HTTP/1.1"]
    lines += [f"{name}: {value}" for name, value in {**headers, **attempt["headers"]}.items()]
    return "\r\n".join([*lines, "", ""]).encode() + (body or b"")


def ask(server: Server, attempt: dict, deadline: float) -> Generator:
    for _ in range(MAX_REDIALS):
        try:
            return (yield from ask_once(server, attempt, deadline, True))
        except Undelivered:
            continue
    return (yield from ask_once(server, attempt, deadline, False))


def ask_once(server: Server, attempt: dict, deadline: float, may_redial: bool) -> Generator:
    look, tunnel = attempt["look"], bytes_of(attempt, "tunnel")
    inner_name, authorities = attempt.get("tunnelTls"), attempt["authorities"]
    outer_authorities = None if inner_name else authorities
    stream = yield from dial(server.host, server.port, server.tls_name, deadline, outer_authorities)
    if stream is None:
        return {"state": "connected"}
    with stream:
        if attempt["to"] == "socks":
            outcome = yield from request_tunnel(stream, server.login, attempt["target"], deadline)
        else:
            request, wants_body = request_to(server, attempt), bool(look) and tunnel is None
            talk = converse(stream, request, attempt, wants_body, deadline)
            address = (server.host, server.port)
            outcome = yield from watched(
                stream, talk, lambda: may_redial and address in last_answers
            )
        if tunnel is not None and outcome.get("status", 0) // 100 == 2:
            inner = stream
            if inner_name:
                inner = yield from start_tls(stream, inner_name, deadline, authorities, True)
            if inner is None:
                return {"state": "connected"}
            if look:
                return (yield from converse(inner, tunnel, attempt, True, deadline))
            yield from is_answered(inner, tunnel, deadline)
        return outcome


def authorities_in(orders: dict) -> tuple[str, tuple[str, ...]]:
    variables, system_files = orders["caPlaces"]
    return orders["authorities"], (*filter(None, map(os.environ.get, variables)), *system_files)


def try_http(url: str, attempt: dict, orders: dict, deadline: float) -> Generator:
    is_socks = attempt["to"] == "socks"
    if is_socks and attempt["method"] != "CONNECT":
        return unable("SOCKS takes CONNECT alone")
    server = Server(url, is_socks)
    attempt = {**attempt, "look": orders["looks"][attempt["look"]] if "look" in attempt else []}
    attempt["authorities"] = authorities_in(orders) if attempt.get("verify") else None
    yield from resolve(server.host, deadline)
    patience = Patience((server.host, server.port), deadline, orders["timeoutMs"] / 1000)
    try:
        return (yield from patience.wait_for(ask(server, attempt, patience.limit)))
    except HungUp:
        return {"state": "connected", "cause": "hung up"}
    except Untrusted:
        return {"state": "failed", "cause": "untrusted certificate"}


def http_tasks(attempt: dict, orders: dict, deadline: float) -> list[Generator]:
    servers = servers_for(attempt["to"], orders.get("proxy"))
    return [reported(source, try_http(url, attempt, orders, deadline)) for source, url in servers]


def try_sequence(steps: list[dict], orders: dict) -> Generator:
    servers = [servers_for(step["to"], orders.get("proxy")) for step in steps]
    if not all(servers):
        return []
    tries = []
    for step, ((source, url), *_) in zip(steps, servers):
        deadline = monotonic() + orders["timeoutMs"] / 1000
        tries += yield from reported(source, try_http(url, step, orders, deadline))
        if "status" not in tries[-1]:
            break
    return tries


def sequence_tasks(attempt: dict, orders: dict, _deadline: float) -> list[Generator]:
    return [try_sequence(attempt["steps"], orders)]
