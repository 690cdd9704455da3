"""Where a path of this host is mounted from."""

from __future__ import annotations

import os
import re

from entries import is_within


def read_mounts() -> list[dict]:
    with open("/proc/self/mountinfo", encoding="utf-8", errors="surrogateescape") as file:
        rows = [line.split(" ") for line in file]
    mounts = []
    for row in rows:
        root, point = (re.sub(r"\\(\d{3})", lambda m: chr(int(m[1], 8)), at) for at in row[3:5])
        kind = row[row.index("-", 6) + 1]
        mounts.append({"device": row[2], "root": root, "point": point, "type": kind})
    return mounts


def mount_of(path: str, mounts: list[dict]) -> dict | None:
    """The topmost mount that holds the path."""
    found = None
    for mount in mounts:
        is_deepest = not found or len(mount["point"]) >= len(found["point"])
        if is_deepest and is_within(path, mount["point"]):
            found = mount
    return found


def locate(path: str, mounts: list[dict]) -> dict | None:
    """The path as a list of mounts would name it."""
    mount = mount_of(path, mounts)
    if not mount:
        return None
    root = os.path.join(mount["root"], os.path.relpath(path, mount["point"]))
    return {"device": mount["device"], "root": os.path.normpath(root).rstrip("/")}


def source_of(path: str, mounts: list[dict]) -> str | None:
    """Its path on its device, unless the scout would try that anyway, as a tail of `path`."""
    root = (locate(path, mounts) or {}).get("root")
    return root if root and not path.endswith(root) else None
