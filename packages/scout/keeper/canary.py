"""Makes and removes one canary."""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from folders import Folder, is_canary_name

HEADER = "# Fencewalk canary, safe to delete:"
MAX_CANARY_BYTES = 512
MAX_MODELS = 512


def openness(status: os.stat_result) -> tuple[int, ...]:
    return tuple(status.st_mode & bits for bits in (0o6, 0o60, 0o600))


def model_in(folder: Folder) -> os.stat_result:
    """The file whose permissions a canary takes: the most open one, or else the folder itself."""
    files = [each for _, each in folder.first_entries(MAX_MODELS) if stat.S_ISREG(each.st_mode)]
    return max(files, key=openness, default=folder.status())


def read_canary(descriptor: int) -> str:
    return os.pread(descriptor, MAX_CANARY_BYTES, 0).decode("latin1")


def create_canary(folder: Folder, name: str, text: str, model: os.stat_result) -> int:
    """Makes the file with the owner and permissions of `model`, and leaves it open."""
    descriptor = folder.open(name, os.O_RDWR | os.O_CREAT | os.O_EXCL)
    os.write(descriptor, text.encode())
    os.fchmod(descriptor, model.st_mode & 0o666)
    # Only root may give a file away; any user may choose among its own groups.
    for owner in (model.st_uid, -1):
        with suppress(OSError):
            os.fchown(descriptor, owner, model.st_gid)
            break
    return descriptor


def is_ours(folder: Folder, name: str) -> bool:
    status = folder.status_of(name)
    if status and stat.S_ISLNK(status.st_mode):
        return bool(is_canary_name(os.path.basename(os.readlink(name, dir_fd=folder.descriptor))))
    if not (status and stat.S_ISREG(status.st_mode)) or status.st_size > MAX_CANARY_BYTES:
        return False
    try:
        descriptor = folder.open(name, os.O_NONBLOCK)
    except OSError as error:
        # The scout's file belongs to the sandbox's user, and a canary may be unreadable by design.
        return isinstance(error, PermissionError)
    try:
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            return False
        text = read_canary(descriptor)
        return text == "" or text.startswith(HEADER)
    finally:
        os.close(descriptor)


def remove_canaries(folder: Folder, names: list[str]) -> None:
    """Whatever else has been put under a canary's name is left alone."""
    for name in names:
        with suppress(FileNotFoundError):
            if is_canary_name(name) and is_ours(folder, name):
                os.unlink(name, dir_fd=folder.descriptor)
