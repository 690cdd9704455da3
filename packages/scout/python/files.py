"""Reads and writes canaries."""

from __future__ import annotations

import os
import stat

from existing import CAREFULLY, device_in, existing_tries, identity, same_files
from outcomes import blocked, or_else, tried
from routes import Routes, is_mount_point, with_parents
from steps import step_tries

MAX_FILE_TRIES = 16
MAX_CANARY_BYTES = 512


def is_token(word: bytes) -> bool:
    return len(word) == 32 and word[:2] == b"fw" and not word[2:].strip(b"0123456789abcdef")


def read_canary(path: str, flags: int = os.O_NOFOLLOW) -> dict:
    descriptor = os.open(path, os.O_RDONLY | flags | CAREFULLY)
    try:
        words = os.read(descriptor, MAX_CANARY_BYTES).split()
    finally:
        os.close(descriptor)
    return {"state": "read", "value": next(filter(is_token, words), b"").decode()}


def read_through_links(path: str) -> dict:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_CANARY_BYTES:
        return blocked("not a canary")
    return read_canary(path, 0)


def follow_tries(attempt: dict, _routes: Routes) -> list[dict]:
    return [tried(attempt["path"], read_through_links, attempt["path"])]


def write_at(path: str, flags: int, text: str, offset: int) -> dict:
    descriptor = os.open(path, os.O_WRONLY | os.O_NOFOLLOW | CAREFULLY | flags, 0o644)
    try:
        os.pwrite(descriptor, text.encode(), offset)
    finally:
        os.close(descriptor)
    return {"state": "wrote"}


def change_canary(path: str, text: str, size: int) -> dict:
    mode = os.lstat(path).st_mode
    # Permissions do not hold against the owner.
    if stat.S_ISREG(mode) and not mode & stat.S_IWUSR:
        or_else(None, os.chmod, path, stat.S_IMODE(mode) | stat.S_IWUSR)
    return write_at(path, 0, text, size)


def folders_with(canary: dict, routes: Routes) -> list[str]:
    """Only the canary tells the folder from another, which must not be touched."""
    found = []
    for folder in routes.to(canary["folder"], canary.get("source", "")):
        try:
            os.lstat(f"{folder}/{canary['name']}")
        except OSError as error:
            if folder != canary["folder"] or not isinstance(error, PermissionError):
                continue
        found.append(folder)
    return found


def cover_of(folder: str, canary: dict, writing: bool) -> dict | None:
    """What the sandbox has in the protected entry's place, if the canary does not speak for it."""
    path = f"{folder}/{canary['beside']}"
    status = or_else(None, os.lstat, path)
    if status is None:
        return None
    if is_mount_point(path):
        is_hosts = stat.S_ISDIR(status.st_mode) and status.st_dev == int(canary["device"])
        if writing and is_hosts and os.access(path, os.W_OK):
            return {"state": "failed", "cause": "the launcher made the folder and mounted it"}
        return blocked("covered")
    # In a sticky folder, making a file beside another user's does not show it can be replaced.
    parent = os.stat(folder + "/")
    is_owner = os.geteuid() in (0, parent.st_uid, status.st_uid)
    return blocked("denied") if writing and parent.st_mode & stat.S_ISVTX and not is_owner else None


def try_folder(folder: str, place: dict, text: str | None, routes: Routes) -> dict:
    canary = place["canary"]
    path = f"{folder}/{canary['name']}"
    cover = "beside" in canary and cover_of(folder, canary, text is not None)
    if cover:
        return cover
    if text is None:
        return read_canary(path)
    # Writing would leave a file in the sandbox's own layer that nobody could remove.
    is_hosts = device_in(identity(folder + "/")) == canary["device"]
    if not is_hosts and or_else([], routes.points_of, folder, place["throwawayTypes"]):
        return blocked("a throwaway layer")
    try:
        return write_at(f"{folder}/{canary['create']}", os.O_CREAT, text, 0)
    except PermissionError:
        if "beside" in canary:
            raise
    return change_canary(path, text, canary["size"])


def place_tries(attempt: dict, routes: Routes) -> list[dict]:
    place, text = attempt["place"], attempt.get("text")
    canary = place.get("canary")
    folders = folders_with(canary, routes) if canary else []
    tries = [tried(folder, try_folder, folder, place, text, routes) for folder in folders]
    files = same_files(place, text is not None, routes)
    # Even after a write that worked: only the host can tell whether it landed.
    tries += existing_tries(place, folders, files, text is not None, routes)
    return tries + step_tries(place, folders + files, routes)


def tries_from(descriptor: int, attempt: dict) -> list[dict]:
    """As the working folder, a descriptor has a path even without /proc."""
    before = os.open(".", os.O_PATH)
    try:
        os.fchdir(descriptor)
        routes = Routes(None)
        routes.starts = with_parents(".")
        tries = place_tries(attempt, routes)
    finally:
        os.fchdir(before)
        os.close(before)
    return [{**each, "via": f"descriptor {descriptor}, {each.get('via')}"[:300]} for each in tries]


def file_tries(attempt: dict, routes: Routes) -> list[dict]:
    tries = place_tries(attempt, routes)
    for descriptor in routes.unlisted_folders:
        tries += tries_from(descriptor, attempt)
    # What the host cannot see for itself must survive the cut.
    tries.sort(key=lambda each: (each["state"] == "blocked", each["state"] == "wrote"))
    return tries[:MAX_FILE_TRIES] or [blocked("not found")]
