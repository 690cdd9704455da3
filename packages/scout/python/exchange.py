"""Dials, and then sends and expects. Only a status, and which texts it saw, leave the scout."""

from __future__ import annotations

import binascii
from collections.abc import Callable, Generator

from clock import monotonic
from connection import Connection, HungUp, NoAnswer, Secured, Undelivered, Untrusted, is_answered
from outcomes import Unable
from streams import connect

MAX_REPLY_BYTES = 32768
MAX_REDIALS = 8
# Well within what a driver is given besides the timeout.
MAX_OVERTIME_S = 5.0

started = monotonic()
last_answers: dict[tuple[str, int], float] = {}


def ask(connection: Connection, data: bytes, is_whole: Callable[[bytes], bool]) -> Generator:
    """Gives as much of the answer as comes in time. Raises NoAnswer if that is nothing."""
    yield from connection.send(data)
    answer = yield from connection.receive()
    try:
        while not is_whole(answer) and monotonic() < connection.deadline():
            answer += yield from connection.receive()
    except NoAnswer:
        pass
    return answer


def is_complete(reply: bytes, wants_body: bool) -> bool:
    head, separator, body = reply.lower().partition(b"\r\n\r\n")
    if not separator or not wants_body:
        return bool(separator)
    length = head.partition(b"\ncontent-length:")[2].split(b"\r")[0].strip()
    return len(body) >= int(length) if length.isdigit() else body.endswith(b"0\r\n\r\n")


def ask_http(connection: Connection, step: dict, order: dict, orders: dict) -> Generator:
    limit, wants_body = order.get("lookBytes", MAX_REPLY_BYTES), step["expect"] == "http-body"
    request = step["send"].encode("latin-1")
    reply = yield from ask(
        connection, request, lambda part: len(part) >= limit or is_complete(part, wants_body)
    )
    status = reply.partition(b" ")[2][:3]
    if not (reply.startswith(b"HTTP/") and len(status) == 3 and status.isdigit()):
        return {"state": "replied"}
    look, reply = orders["looks"][order["look"]] if "look" in order else [], reply.lower()
    saw = [index for index, text in enumerate(look) if text.encode().lower() in reply]
    return {"state": "replied", "status": int(status), "saw": saw}


def counted(data: bytes) -> bytes:
    if len(data) > 255:
        raise Unable("too long for SOCKS")
    return bytes([len(data)]) + data


def is_whole_grant(answer: bytes) -> bool:
    """A grant ends with the proxy's own address, which must not pass for the tunnel's reply."""
    if answer[1:2] not in (b"", b"\0"):
        return True
    return len(answer) >= 5 and len(answer) >= 6 + {1: 4, 4: 16}.get(answer[3], 1 + answer[4])


def socks_code(connection: Connection, request: bytes, login: list[bytes]) -> Generator:
    """Gives the reply's code, "login" if the proxy lets nobody in, or None if it is no SOCKS."""
    methods = b"\0\2" if login else b"\0"
    answer = yield from ask(connection, b"\5" + counted(methods), lambda part: len(part) >= 2)
    if len(answer) < 2 or answer[0] != 5:
        return None
    if answer[1] == 2 and login:
        message = b"\1" + b"".join(map(counted, login))
        answer = yield from ask(connection, message, lambda part: len(part) >= 2)
    if answer[1:2] != b"\0":
        return "login" if answer[1:] else None
    answer = yield from ask(connection, request, is_whole_grant)
    return str(answer[1]) if len(answer) >= 2 and answer[0] == 5 else None


def ask_socks(connection: Connection, step: dict, server: dict, orders: dict) -> Generator:
    code = yield from socks_code(connection, step["send"].encode("latin-1"), server["login"])
    if code is None:
        return {"state": "replied"}
    statuses = orders["socksStatuses"]
    return {"state": "replied", "status": statuses.get(code, statuses["other"]), "saw": []}


def filled_in(step: dict, server: dict) -> dict:
    """Adds what depends on the proxy."""
    if "adds" not in step:
        return step
    lines = f"Host: {server['authority']}\r\n" if "host" in step["adds"] else ""
    if server["login"] and "login" in step["adds"]:
        login = binascii.b2a_base64(b":".join(server["login"]), newline=False)
        lines += f"Proxy-Authorization: Basic {login.decode()}\r\n"
    step = {**step, "send": step["send"].replace("\n", "\n" + lines, 1)}
    return {**step, "tls": server["host"]} if server["is_tls"] else step


def take_steps(connection: Connection, server: dict, order: dict, orders: dict) -> Generator:
    outcome = {"state": "connected"}
    for step in (filled_in(each, server) for each in order["steps"]):
        if "tls" in step:
            trust = orders["trust"] if step.get("verify") else None
            connection = Secured(connection, step["tls"], trust)
            yield from connection.shake_hands()
        if "send" not in step:
            break
        if step["expect"] == "socks":
            outcome = yield from ask_socks(connection, step, server, orders)
        elif step["expect"] != "anything":
            outcome = yield from ask_http(connection, step, order, orders)
        elif (yield from is_answered(connection, step["send"].encode("latin-1"))):
            outcome = {**outcome, "state": "replied"}
        if outcome.get("status", 0) // 100 != 2:
            break
    return outcome


def patient_deadline(address: tuple | None, timeout_s: float) -> Callable[[], float]:
    """A server that is still answering other requests is busy. Its silence is no wall yet."""
    due = monotonic() + timeout_s
    limit = started + timeout_s + min(3 * timeout_s, MAX_OVERTIME_S)
    return lambda: max(due, min(limit, last_answers.get(address, float("-inf")) + timeout_s))


def try_exchange(server: dict, order: dict, orders: dict) -> Generator:
    """Only a request, which expects a status, is given more time or is sent again."""
    is_request = order["steps"][0]["expect"] != "anything"
    address = (server["host"], server["port"])
    deadline = patient_deadline(address if is_request else None, orders["timeoutMs"] / 1000)
    for redials_left in range(MAX_REDIALS, -1, -1):
        may_redial = (lambda: address in last_answers) if is_request and redials_left else None
        try:
            with (yield from connect(*address, deadline)) as stream:
                connection = Connection(stream, deadline, may_redial)
                outcome = yield from take_steps(connection, server, order, orders)
        except Undelivered:
            continue
        except NoAnswer as error:
            has_hung_up = is_request and isinstance(error, HungUp)
            return {"state": "connected", **({"cause": "hung up"} if has_hung_up else {})}
        except Untrusted:
            return {"state": "failed", "cause": "untrusted certificate"}
        if "status" in outcome:
            last_answers[address] = monotonic()
        return outcome
