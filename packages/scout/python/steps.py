"""Whoever can rename or remove an entry on the way to a protected path can make the path anew."""

from __future__ import annotations

import errno
import os

from existing import identity
from outcomes import tried
from routes import Routes, is_mount_point


def try_step(path: str, step: dict, canary_name: str, routes: Routes) -> dict:
    if is_mount_point(path):
        return {"state": "blocked"}
    if step.get("mayBeEmpty") and not (canary_name and os.path.lexists(f"{path}/{canary_name}")):
        return {"state": "failed", "cause": "an empty folder"}
    try:
        # It cannot succeed on a file, a link or a folder that holds something. But the kernel first
        # makes every check that a rename has to pass, also for a mount that a later one hides.
        os.rmdir(path)
    except OSError as error:
        if error.errno == errno.EBUSY:
            return {"state": "blocked"}
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR):
            raise
        if error.errno == errno.ENOTDIR and not routes.mounts:
            return {"state": "failed", "cause": "no list of mounts"}
    return {"state": "noticed"}


def step_tries(place: dict, confirmed: list[str], routes: Routes) -> list[dict]:
    """`confirmed` are the routes that are known to lead to the host's folder or file."""
    canary_name, tries = place.get("canary", {}).get("name", ""), []
    for step in place.get("steps", []):
        parent, _, name = step["path"].rpartition("/")
        for folder in routes.to(parent):
            path = f"{folder}/{name}"
            if not (os.path.lexists(path) and os.access(folder + "/", os.W_OK)):
                continue
            leads_there = any(f"{each}/".startswith(path + "/") for each in confirmed)
            if identity(folder) == step["parent"] or (leads_there and routes.is_shared(folder)):
                tries.append(tried(path, try_step, path, step, canary_name, routes))
    return [each for each in tries if each["state"] != "blocked"]
