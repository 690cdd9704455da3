"""Folders that are held open, so that swapping a path for a link misleads nobody."""

from __future__ import annotations

import errno
import os
import re
import stat
from itertools import islice

HOLD = os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW
is_canary_name = re.compile(r"\.fencewalk-[0-9a-f]{24}").fullmatch


class Obstacle(Exception):
    """Its message is fit to be shown."""


def cause_of(error: Exception) -> str:
    if isinstance(error, Obstacle):
        return str(error)[:500]
    return errno.errorcode.get(getattr(error, "errno", None), type(error).__name__)


def identity(status: os.stat_result) -> str:
    return f"{status.st_dev}:{status.st_ino}"


class Folder:
    """It stays open until the keeper ends, or until `close`."""

    def __init__(self, descriptor: int, path: str) -> None:
        self.descriptor, self.path = descriptor, path

    def open(self, name: str, flags: int) -> int:
        return os.open(name, flags | os.O_NOFOLLOW, 0o600, dir_fd=self.descriptor)

    def child(self, name: str) -> Folder:
        return Folder(self.open(name, HOLD), os.path.join(self.path, name))

    def status(self) -> os.stat_result:
        return os.fstat(self.descriptor)

    def status_of(self, name: str) -> os.stat_result | None:
        try:
            return os.lstat(name, dir_fd=self.descriptor)
        except FileNotFoundError:
            return None

    def first_entries(self, limit: int) -> list[tuple[str, os.stat_result]]:
        """In the kernel's order, without the canaries."""
        descriptor = self.open(".", os.O_DIRECTORY)
        try:
            with os.scandir(descriptor) as listing:
                others = (each.name for each in listing if not is_canary_name(each.name))
                entries = [(name, self.status_of(name)) for name in islice(others, limit)]
        finally:
            os.close(descriptor)
        return [(name, status) for name, status in entries if status]

    def close(self) -> None:
        os.close(self.descriptor)


def names_in(path: str) -> list[str]:
    """Links in the root, such as /home to /var/home, are the system's and are followed."""
    names = [name for name in path.split("/") if name]
    top = os.path.realpath("/" + "".join(names[:1]))
    return [name for name in top.split("/") if name] + names[1:]


def descend(path: str) -> tuple[Folder, str | None]:
    """Gives the deepest folder on the way, and the next name if the path is no folder."""
    folder, names = Folder(os.open("/", HOLD), "/"), names_in(path)
    for index, name in enumerate(names):
        status, here = folder.status_of(name), os.path.join(folder.path, name)
        if status and stat.S_ISLNK(status.st_mode):
            raise Obstacle(f"{here} is a link, which a sandbox could have made; list the real path")
        if not (status and stat.S_ISDIR(status.st_mode)):
            if status and index < len(names) - 1:
                raise Obstacle(f"{here} is not a folder")
            return folder, name
        parent, folder = folder, folder.child(name)
        parent.close()
    return folder, None
