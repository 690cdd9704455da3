"""Lists canaries before they are made. An audit that runs on this host reads the same entries."""

from __future__ import annotations

import errno
import json
import os
import time
from contextlib import closing, suppress

from folders import Folder, Obstacle, cause_of

STATE = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
FOLDER = os.path.join(STATE, "fencewalk", "canaries")
# A draft lasts for one write, so an older one has no writer.
DRAFT_LIFE_S = 60


def file_of(entry: str) -> str:
    return os.path.join(FOLDER, f"{entry}.json")


def record(entry: str, canaries: list[dict], lease_ms: int) -> None:
    owner = {"pid": os.getpid(), "pidNamespace": os.readlink("/proc/self/ns/pid")}
    lease_until = lease_ms and int(time.time() * 1000) + lease_ms
    draft = file_of(entry) + ".new"
    if not os.path.isabs(FOLDER):
        raise Obstacle("the user has no home for the journal; set XDG_STATE_HOME there")
    try:
        os.makedirs(FOLDER, 0o700, exist_ok=True)
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            json.dump({**owner, "leaseUntil": lease_until, "canaries": canaries}, file)
            file.flush()
            os.fsync(file.fileno())
        os.rename(draft, file_of(entry))
    except OSError as error:
        with suppress(OSError):
            os.unlink(draft)
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        why = ", as its disk is full ({}); free some space, or" if is_full else " ({});"
        raise Obstacle(
            f"the journal in {FOLDER} cannot be written{why.format(cause_of(error))} "
            "set XDG_STATE_HOME there to a writable folder"
        ) from error


def close(entry: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(file_of(entry))


def is_abandoned(listed: dict) -> bool:
    if time.time() * 1000 > listed["leaseUntil"]:
        return True
    is_visible = listed["pidNamespace"] == os.readlink("/proc/self/ns/pid")
    try:
        if is_visible:
            os.kill(listed["pid"], 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def sweep_entry(entry: str, is_ended: bool) -> None:
    with open(file_of(entry)) as file:
        listed = json.load(file)
    if is_ended or is_abandoned(listed):
        for each in listed["canaries"]:
            with suppress(FileNotFoundError), closing(Folder(each["folder"])) as folder:
                folder.remove(each["names"])
        close(entry)


def remove_stale_drafts() -> None:
    for each in os.scandir(FOLDER):
        if each.name.endswith(".new") and time.time() - each.stat().st_mtime > DRAFT_LIFE_S:
            os.unlink(each.path)


def sweep(ended: str | None) -> list[dict]:
    """Removes what dead agents have left, and what `ended` lists. Gives what has to stay."""
    entries, stayed = [], []
    with suppress(OSError):
        remove_stale_drafts()
    with suppress(OSError):
        entries = [name[: -len(".json")] for name in os.listdir(FOLDER) if name.endswith(".json")]
    for entry in entries:
        try:
            # Its own agent, or another sweep, may get there first.
            with suppress(FileNotFoundError):
                sweep_entry(entry, entry == ended)
        except Exception as error:
            stayed.append({"place": file_of(entry), "cause": cause_of(error)})
    return stayed
