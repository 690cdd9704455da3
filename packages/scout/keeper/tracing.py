"""Resolves a path as the kernel does, and notes each entry that it passes."""

from __future__ import annotations

import errno
import os
import stat

from folders import identity

MAX_LINKS = 40


def status_at(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
            return None
        raise


def trace(target: str, start: str = "/") -> tuple[str, bool, list[dict]]:
    """Gives where it ends, or the last entry that exists; whether it exists; and the steps."""
    passed, names = [], target.split("/")
    path, links, exists = "/" if target.startswith("/") else start, 0, True
    while exists and names:
        name = names.pop(0)
        following = os.path.normpath(os.path.join(path, name))
        status = status_at(following)
        if status and name not in ("", ".", ".."):
            passed.append(following)
        if not status or links > MAX_LINKS:
            exists = False
        elif not stat.S_ISLNK(status.st_mode):
            path = following
        else:
            text = os.readlink(following)
            names[:0] = text.split("/")
            path = "/" if text.startswith("/") else path
            links += 1
    held, steps = dict(map(os.path.split, passed)), []
    for each in passed:
        step = {"path": each, "parent": identity(os.lstat(os.path.dirname(each)))}
        steps.append({**step, "holds": held[each]} if each in held else step)
    return path, exists, steps
