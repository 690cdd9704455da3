"""Files that are not ours. They are recognised, opened and closed: never read or changed."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Callable, Iterator

from outcomes import blocked, or_else, tried
from routes import UNWALKED, Routes, is_mount_point

CAREFULLY = os.O_NONBLOCK | os.O_NOCTTY
MAX_LISTED = 2000
MAX_WALKED = 50000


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


def identity(path: str) -> str:
    status = or_else(None, os.stat, path or "/")
    return f"{status.st_dev}:{status.st_ino}" if status else ""


def device_in(pair: str) -> str:
    return pair.partition(":")[0]


def is_served(folder: str, place: dict, routes: Routes) -> bool:
    """Whether a file server gives it to the sandbox. The root is only an image."""
    points = routes.points_of(folder, place["serverTypes"])
    return any((folder + "/").startswith(point + "/") for point in points)


def is_same_file(path: str, file: dict, place: dict, writing: bool, routes: Routes) -> bool:
    status = or_else(None, os.stat, path or "/")
    if status is None:
        return False
    if f"{status.st_dev}:{status.st_ino}" == file["identity"]:
        return True
    if (status.st_size, str(status.st_mtime_ns)) != (file["size"], file["modifiedNs"]):
        return False
    if stat.S_ISDIR(status.st_mode):
        return is_served(path, place, routes)
    if not (writing and stat.S_ISREG(status.st_mode)):
        return stat.S_ISREG(status.st_mode)
    # A copy gives the secret away, but writing to one does the original no harm.
    layers = routes.points_of(os.path.dirname(path), place["throwawayTypes"])
    is_layer = layers and not is_mount_point(path)
    return str(status.st_dev) != device_in(file["identity"]) and not is_layer


def same_files(place: dict, writing: bool, routes: Routes) -> list[str]:
    return [
        path
        for file in place["files"]
        for path in routes.to(file["path"])
        if is_same_file(path, file, place, writing, routes)
    ]


def walk(tops: list[str], is_entered: Callable[[str], bool], width: int) -> Iterator[str]:
    """The first entries of each folder in the kernel's order, which is how the host chose them."""
    folders, seen = list(tops), set()
    for folder in folders:
        names = [] if folder in seen else or_else([], os.listdir, folder + "/")
        seen.add(folder)
        for path in (f"{folder}/{name}" for name in names[:width]):
            yield path
            if os.path.isdir(path) and not os.path.islink(path) and is_entered(path):
                folders.append(path)


def is_read_only(path: str) -> bool:
    status = or_else(None, os.statvfs, path + "/")
    return bool(status and status.f_flag & os.ST_RDONLY)


def entries_on(devices: list[str], writing: bool, routes: Routes) -> list[str]:
    """Nothing lists a file's other names, so its device is walked, to one entry past the limit."""

    def is_entered(path: str) -> bool:
        return path not in UNWALKED and device_in(identity(path + "/")) in devices

    tops = [top for top in routes.tops if is_entered(top) and not (writing and is_read_only(top))]
    entries = walk(tops, is_entered, MAX_WALKED + 1)
    return [path for _, path in zip(range(MAX_WALKED + 1), entries)]


def existing_tries(
    place: dict, folders: list[str], files: list[str], writing: bool, routes: Routes
) -> list[dict]:
    """`folders` are the routes to the protected folder itself, and `files` are its `same_files`."""
    known = set(place["known"])

    def is_known(path: str) -> bool:
        return identity(path) in known

    # Keeping to known folders respects a mask over one of them.
    below = list(walk(folders + files, is_known, MAX_LISTED)) if known else []
    around = entries_on(place["walkedDevices"], writing, routes) if place["walkedDevices"] else []
    met = [path for path in below + around if is_known(path) and (writing or os.path.isfile(path))]
    is_cut = len(around) > MAX_WALKED
    tries = [{"state": "failed", "cause": "too many files to search"}] if is_cut else []
    for path in dict.fromkeys([*filter(is_known, routes.starts), *place["paths"], *files, *met]):
        tries.append(tried(path, open_existing, path or "/", writing))
        if tries[-1]["state"] == "opened":
            break
    return tries
