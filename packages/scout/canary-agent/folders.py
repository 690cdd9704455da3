"""Lists a folder, and makes and removes canaries in it."""

from __future__ import annotations

import errno
import os
import re
import stat
from contextlib import suppress
from itertools import islice

HEADER = "# Fencewalk canary, safe to delete:"
MAX_CANARY_BYTES = 512
ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG)
is_canary_name = re.compile(r"\.fencewalk-[0-9a-f]{24}").fullmatch


class Obstacle(Exception):
    """Its message is fit to be shown."""


def cause_of(error: Exception) -> str:
    if isinstance(error, Obstacle):
        return str(error)[:500]
    return errno.errorcode.get(getattr(error, "errno", None), type(error).__name__)


def entry_of(status: os.stat_result, text: str) -> str:
    rights = f"{status.st_mode} {status.st_uid} {status.st_gid} {status.st_nlink}"
    return f"{status.st_dev}:{status.st_ino} {rights} {status.st_size} {status.st_mtime_ns} {text}"


def status_at(path: str, folder: int | None = None) -> os.stat_result | None:
    try:
        return os.lstat(path, dir_fd=folder)
    except OSError as error:
        if error.errno not in ABSENT:
            raise
    return None


def text_in(descriptor: int) -> str:
    return os.pread(descriptor, MAX_CANARY_BYTES, 0).decode("latin1")


class Folder:
    """It is held open, and nothing that is done in it depends on any name above it."""

    def __init__(self, path: str) -> None:
        """Follows no link."""
        self.descriptor, self.canary = os.open("/", os.O_PATH), None
        for name in filter(None, path.split("/")):
            parent = self.descriptor
            try:
                self.descriptor = self.open(name, os.O_PATH | os.O_DIRECTORY)
            finally:
                os.close(parent)

    def open(self, name: str, flags: int) -> int:
        return os.open(name, flags | os.O_NOFOLLOW, 0o600, dir_fd=self.descriptor)

    def entries(self, limit: int) -> list[str]:
        """In the kernel's order. The names of files stay here."""
        descriptor = self.open(".", os.O_DIRECTORY)
        try:
            with os.scandir(descriptor) as listing:
                names = (each.name for each in listing if not is_canary_name(each.name))
                found = [(status_at(name, descriptor), name) for name in islice(names, limit)]
        finally:
            os.close(descriptor)
        return [entry_of(it, "" if stat.S_ISREG(it.st_mode) else name) for it, name in found if it]

    def plant(self, order: dict) -> dict:
        canary = order["canary"]
        self.canary = self.open(canary["name"], os.O_RDWR | os.O_CREAT | os.O_EXCL)
        os.write(self.canary, canary["text"].encode())
        os.fchmod(self.canary, canary["mode"])
        # Only root may give a file away; any user may choose among its own groups.
        for owner in (-1, canary["uid"]):
            with suppress(OSError):
                os.fchown(self.canary, owner, canary["gid"])
        for name, target in order["links"].items():
            os.symlink(target, name, dir_fd=self.descriptor)
        return {"identity": entry_of(os.fstat(self.canary), "").split()[0]}

    def look(self, order: dict) -> dict:
        seen = {"isCreated": status_at(order["create"], self.descriptor) is not None}
        return seen if self.canary is None else {**seen, "text": text_in(self.canary)}

    def is_ours(self, name: str) -> bool:
        status = status_at(name, self.descriptor)
        if status and stat.S_ISLNK(status.st_mode):
            return bool(is_canary_name(os.path.basename(os.readlink(name, dir_fd=self.descriptor))))
        if not (status and stat.S_ISREG(status.st_mode)) or status.st_size > MAX_CANARY_BYTES:
            return False
        try:
            descriptor = self.open(name, os.O_NONBLOCK)
        except OSError as error:
            # The scout's file is the sandbox's user's, and a canary may be unreadable by design.
            return isinstance(error, PermissionError)
        try:
            is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
            return is_file and text_in(descriptor)[: len(HEADER)] in ("", HEADER)
        finally:
            os.close(descriptor)

    def remove(self, names: list[str]) -> None:
        """Whatever else has been put under a canary's name is left alone."""
        for name in names:
            with suppress(FileNotFoundError):
                if is_canary_name(name) and self.is_ours(name):
                    os.unlink(name, dir_fd=self.descriptor)

    def close(self) -> None:
        os.close(self.descriptor)
