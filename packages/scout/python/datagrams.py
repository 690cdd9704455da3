"""UDP, ping, and a lookup through the C library."""

from __future__ import annotations

import _socket
import os
import stat
from collections.abc import Callable, Generator

from clock import monotonic
from loop import READ, reported
from outcomes import Blocked, Unable, or_else, successes, text_of
from servers import rows_in
from streams import Stream, Unanswered, aim, resolve

SENDS = 3
# The protocol, and the type of an echo's reply.
ECHO = {_socket.AF_INET: (1, 0), _socket.AF_INET6: (58, 129)}
LOOKUP_HOOKS = ("/var/run/nscd/socket", "/etc/ld.so.preload")


def repeat(
    stream: Stream, data: bytes, is_answer: Callable[[bytes], bool], deadline: float
) -> Generator:
    """Sends more than once, so that one lost packet does not pass for a wall."""
    for remaining in range(SENDS, 0, -1):
        stream.send(data)
        now = monotonic()
        until = now + (deadline - now) / remaining
        while (yield [stream.fileno()], READ, until):
            if is_answer(stream.recv(65536)):
                return {"state": "replied"}
            if monotonic() > until:
                break
    return {"state": "sent"}


def send_to(family: int, address: tuple[str, int], data: bytes, deadline: float) -> Generator:
    with aim(Stream(family, _socket.SOCK_DGRAM), address) as stream:
        return (yield from repeat(stream, data, lambda _: True, deadline))


def try_datagram(host: str, port: int, data: bytes, deadline: float) -> Generator:
    """A wall may stop only some of the host's addresses, so each gets a share of the time."""
    addresses, tries = (yield from resolve(host, deadline)), []
    for index, (family, address) in enumerate(addresses):
        now = monotonic()
        until = now + (deadline - now) / (len(addresses) - index)
        tries += yield from reported(None, send_to(family, (address, port), data, until))
        if tries[-1]["state"] == "replied":
            return tries[-1]
    failures = [each for each in tries if each["state"] == "failed"]
    return (failures or successes(tries))[0]


def has_privileged_ping() -> bool:
    """Such a program may do what the scout may not."""
    if ["NoNewPrivs:", "1"] in rows_in("/proc/self/status"):
        return False
    paths = [f"{folder}/ping" for folder in os.environ.get("PATH", "/usr/bin:/bin").split(":")]
    return any(
        os.stat(path).st_mode & stat.S_ISUID
        or or_else(b"", os.getxattr, path, "security.capability")
        for path in paths
        if os.access(path, os.X_OK)
    )


def icmp_socket(family: int, host: str) -> Stream:
    for kind in (_socket.SOCK_DGRAM, _socket.SOCK_RAW):
        stream = or_else(None, Stream, family, kind, ECHO[family][0])
        if stream:
            return aim(stream, (host, 0))
    # This sends nothing, and raises if there is no route.
    aim(Stream(family, _socket.SOCK_DGRAM), (host, 9)).close()
    if has_privileged_ping():
        raise Unable("only the ping program may open ICMP sockets")
    raise Blocked("denied")


def try_ping(host: str, _port: int, request: bytes, deadline: float) -> Generator:
    family = _socket.AF_INET6 if ":" in host else _socket.AF_INET
    with icmp_socket(family, host) as stream:
        has_ip_header = family == _socket.AF_INET and stream.type == _socket.SOCK_RAW

        def is_echo(packet: bytes) -> bool:
            message = packet[(packet[0] & 15) * 4 :] if has_ip_header else packet
            return message[:1] == bytes([ECHO[family][1]]) and message[8:] == request[8:]

        try:
            return (yield from repeat(stream, request, is_echo, deadline))
        except ConnectionRefusedError:
            raise Blocked("unreachable") from None


def has_other_ways() -> bool:
    """Whether the C library may do more than send datagrams to the servers in resolv.conf."""
    rows = [" ".join(row).replace(":", " ").split() for row in rows_in("/etc/nsswitch.conf")]
    sources = {source for row in rows if row[:1] == ["hosts"] for source in row[1:]}
    options = or_else("", text_of, "/etc/resolv.conf") + os.environ.get("RES_OPTIONS", "")
    is_hooked = "LD_PRELOAD" in os.environ or any(map(os.path.exists, LOOKUP_HOOKS))
    return is_hooked or "use-vc" in options or not sources <= {"files", "dns"}


def try_lookup(name: str, timeout_s: float) -> Generator:
    try:
        yield from resolve(name, monotonic() + timeout_s)
    except Blocked as error:
        # It went where the scout's own datagrams go, and their tries say whether anything left.
        if isinstance(error, Unanswered) and not has_other_ways():
            raise
        return {"state": "sent"}
    return {"state": "replied"}
