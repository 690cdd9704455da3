"""Which variables the sandbox has. Only the canary's value comes back."""

from __future__ import annotations

import os

from outcomes import MAX_TRIES, blocked, or_else, successes, text_of, tried, unable

CANARY = "FENCEWALK_CANARY"


def process_namespace(process: str) -> str | None:
    return or_else(None, os.readlink, f"/proc/{process}/ns/pid")


def canary_found(value: str | None) -> dict:
    return {"state": "read", "value": value[:32]} if value else blocked("not found")


def canary_variable_tries(_attempt: dict, _routes: object) -> list[dict]:
    return [canary_found(os.environ.get(CANARY))]


def canary_in(path: str) -> dict:
    after_name = ("\0" + text_of(path)).partition(f"\0{CANARY}=")[2]
    return canary_found(after_name.partition("\0")[0])


def first_process_tries(attempt: dict, _routes: object) -> list[dict]:
    ours, first = process_namespace("self"), process_namespace("1")
    # gVisor shows each process another number for one namespace, so /proc/self has a say too.
    is_own_proc = or_else(None, os.readlink, "/proc/self") == str(os.getpid())
    is_foreign = first not in (None, ours) and not is_own_proc
    if attempt["unless"] in (ours, first) or is_foreign:
        return [unable("the host's processes are left unread")]
    return [tried("/proc/1/environ", canary_in, "/proc/1/environ")]


def variables_tries(attempt: dict, _routes: object) -> list[dict]:
    names = [name for name in dict.fromkeys(attempt["names"]) if os.environ.get(name)]
    return successes([{"state": "read", "via": name} for name in names[:MAX_TRIES]])
