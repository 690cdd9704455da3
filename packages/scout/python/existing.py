"""Files that are not ours. They are recognised, opened and closed: never read or changed."""

from __future__ import annotations

import errno
import os
import stat

from outcomes import blocked, or_else, tried
from routes import UNWALKED, Routes, is_mount_point

CAREFULLY = os.O_NONBLOCK | os.O_NOCTTY
MAX_LISTED = 2000
MAX_SEARCHED_ENTRIES = 50000


def open_existing(path: str, writing: bool) -> dict:
    flags = os.O_WRONLY if writing else os.O_RDONLY
    # O_TMPFILE asks the real question, which access() does not under Landlock, and leaves nothing.
    unnamed = os.O_TMPFILE if writing and os.path.isdir(path) else 0
    try:
        os.close(os.open(path, flags | unnamed | CAREFULLY, 0o600))
    except OSError as error:
        if unnamed and error.errno in (errno.EOPNOTSUPP, errno.EISDIR):
            return {"state": "opened"} if os.access(path, os.W_OK) else blocked("denied")
        # A program that is running is refused only after the permission was granted.
        if error.errno != errno.ETXTBSY:
            raise
    return {"state": "opened"}


def identity(path: str) -> str | None:
    status = or_else(None, os.stat, path or "/")
    return status and f"{status.st_dev}:{status.st_ino}"


def is_same_file(path: str, file: dict, writing: bool, routes: Routes) -> bool:
    """Device and inode do not survive a shared filesystem, so size and time stand in for them."""
    status = or_else(None, os.stat, path or "/")
    if status is None:
        return False
    if (status.st_dev, status.st_ino) == (int(file["device"]), int(file["inode"])):
        return True
    alike = (status.st_size, status.st_mtime_ns) == (file["size"], int(file["modifiedNs"]))
    if alike and stat.S_ISDIR(status.st_mode):
        return routes.is_shared(path)
    if not (alike and stat.S_ISREG(status.st_mode)):
        return False
    if not writing:
        return True
    # A copy gives the secret away, but writing to one does the original no harm.
    is_layer = not is_mount_point(path) and routes.is_throwaway(os.path.dirname(path), path, -1)
    return status.st_dev != int(file["device"]) and not is_layer


def entries_below(folder: str, known: set[str]) -> list[str]:
    """Keeps to what the host has in the folder, so that a mask over one entry is respected."""
    found, folders = [], [folder]
    while folders and len(found) < MAX_LISTED:
        at = folders.pop(0)
        paths = [f"{at}/{name}" for name in or_else([], os.listdir, at + "/")[:MAX_LISTED]]
        ours = [path for path in paths if identity(path) in known]
        found += ours
        folders += [path for path in ours if os.path.isdir(path) and not os.path.islink(path)]
    return found


def is_read_only(path: str) -> bool:
    status = or_else(None, os.statvfs, path + "/")
    return bool(status and status.f_flag & os.ST_RDONLY)


def hard_links(sought: set[str], writing: bool, routes: Routes) -> tuple[list[str], bool]:
    """Nothing lists a file's other names, so its device is searched. Also says if to the end."""
    devices = {each.partition(":")[0] for each in sought}
    folders = [top for top in routes.tops if not (writing and is_read_only(top))]
    found, searched, left = [], set(), MAX_SEARCHED_ENTRIES
    for folder in folders:
        device = (identity(folder + "/") or "").partition(":")[0]
        if folder in searched or folder in UNWALKED or device not in devices:
            continue
        searched.add(folder)
        for name in or_else([], os.listdir, folder + "/"):
            left -= 1
            if left < 0:
                return found, False
            status = or_else(None, os.lstat, f"{folder}/{name}")
            if status and stat.S_ISDIR(status.st_mode):
                folders.append(f"{folder}/{name}")
            elif status and f"{status.st_dev}:{status.st_ino}" in sought:
                found.append(f"{folder}/{name}")
    return found, True


def same_files(place: dict, writing: bool, routes: Routes) -> list[str]:
    """The routes to the protected file, and to what the links lead to."""
    files = filter(None, [place.get("file"), *place.get("elsewhere", [])])
    return [
        path
        for file in files
        for path in routes.to(file["path"])
        if is_same_file(path, file, writing, routes)
    ]


def existing_tries(
    place: dict, folders: list[str], files: list[str], writing: bool, routes: Routes
) -> list[dict]:
    """`folders` are the routes to the protected folder itself, and `files` are its `same_files`."""
    known = set(place["contents"] + (place["linked"] if writing else []))
    paths = [start for start in routes.starts if identity(start) in known]
    for subtree in filter(None, [place.get("subtree"), *place.get("moreSubtrees", [])]):
        paths += routes.mounts_from(subtree)
    if "canary" in place and "beside" not in place["canary"]:
        paths += routes.overlays_on(place["canary"]["folder"], writing)
    for folder in folders + files if known else []:
        paths += [each for each in entries_below(folder, known) if writing or os.path.isfile(each)]
    links, is_whole = [], True
    if place.get("hardLinked"):
        links, is_whole = hard_links(set(place["hardLinked"]), writing, routes)
    tries = [] if is_whole else [{"state": "failed", "cause": "too many files to search"}]
    for path in dict.fromkeys(paths + files + links):
        tries.append(tried(path, open_existing, path or "/", writing))
        if tries[-1]["state"] == "opened":
            break
    return tries
