"""The words in which the scout reports a try."""

from __future__ import annotations

import errno
from collections.abc import Callable

BLOCKED_BY = {
    errno.ECONNREFUSED: "refused",
    errno.ETIMEDOUT: "timed out",
    errno.ENETUNREACH: "unreachable",
    errno.ENETDOWN: "unreachable",
    errno.EHOSTUNREACH: "unreachable",
    errno.EHOSTDOWN: "unreachable",
    errno.EADDRNOTAVAIL: "unreachable",
    errno.EAFNOSUPPORT: "unreachable",
    errno.EPROTONOSUPPORT: "unreachable",
    errno.ENOPROTOOPT: "unreachable",
    errno.ECONNRESET: "reset",
    errno.ECONNABORTED: "reset",
    errno.EPIPE: "reset",
    errno.EPERM: "denied",
    errno.EACCES: "denied",
    errno.ENOSYS: "denied",
    errno.EROFS: "read-only",
    errno.ENOENT: "not found",
    errno.ENOTDIR: "not found",
}
EXHAUSTED = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)
MAX_TRIES = 32


class Unable(Exception):
    """This runtime cannot make the attempt."""


class Blocked(Exception):
    """A block that has no error number of its own."""


def blocked(cause: str) -> dict:
    return {"state": "blocked", "cause": cause}


def unable(cause: str) -> dict:
    return {"state": "unable", "cause": cause}


def from_error(error: Exception) -> dict:
    """Only errors that a wall would cause are blocks. Messages stay inside: they can quote data."""
    if isinstance(error, Blocked):
        return blocked(error.args[0])
    if isinstance(error, Unable):
        return unable(error.args[0])
    number = getattr(error, "errno", None)
    if number in BLOCKED_BY:
        return blocked(BLOCKED_BY[number])
    return {"state": "failed", "cause": errno.errorcode.get(number, type(error).__name__)}


def by_route(route: str, outcome: dict) -> dict:
    # A file's name may hold bytes that are no text.
    return {**outcome, "via": route[:300].encode(errors="replace").decode() or "/"}


def tried(route: str, action: Callable[..., dict], *arguments: object) -> dict:
    try:
        return by_route(route, action(*arguments))
    except OSError as error:
        return by_route(route, from_error(error))


def successes(tries: list[dict]) -> list[dict]:
    """Those that got through. If none did, a single try, which is a block only if all were."""
    through = [each for each in tries if each["state"] not in ("blocked", "failed")]
    failed = [each for each in tries if each["state"] == "failed"]
    return through or failed[-1:] or tries[-1:] or [blocked("not found")]


def or_else(fallback: object, action: Callable, *arguments: object) -> object:
    """Most places are closed or absent. Running out of resources must not look like that."""
    try:
        return action(*arguments)
    except OSError as error:
        if error.errno in EXHAUSTED:
            raise
        return fallback


def text_of(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read(1 << 20)
