"""Names and permissions only: no entry is opened."""

from __future__ import annotations

import os
import stat
from itertools import islice

from canary import is_canary_name
from folders import Folder

MAX_MODELS = 512


def identity(status: os.stat_result) -> str:
    return f"{status.st_dev}:{status.st_ino}"


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(os.path.join(folder, ""))


def first_names(folder: str | int, limit: int) -> list[str]:
    """In the kernel's order, without the canaries."""
    with os.scandir(folder) as listing:
        return list(islice((each.name for each in listing if not is_canary_name(each.name)), limit))


def entries_of(folder: Folder, limit: int) -> list[tuple[str, os.stat_result]]:
    descriptor = folder.open(".", os.O_DIRECTORY)
    try:
        entries = [(name, folder.status_of(name)) for name in first_names(descriptor, limit)]
    finally:
        os.close(descriptor)
    return [(name, status) for name, status in entries if status]


def openness(status: os.stat_result) -> tuple[int, ...]:
    return tuple(status.st_mode & bits for bits in (0o6, 0o60, 0o600))


def model_in(folder: Folder) -> os.stat_result:
    """The file whose permissions a canary takes: the most open one, or else the folder itself."""
    files = [each for _, each in entries_of(folder, MAX_MODELS) if stat.S_ISREG(each.st_mode)]
    return max(files, key=openness, default=folder.status())
