"""Finds what a protected path holds and leads to. Names and permissions only: no file is opened."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from folders import Folder, Obstacle, descend, identity
from tracing import trace

is_systems = re.compile(
    r"/((usr|etc|opt|lib|lib64|bin|sbin|nix|gnu|snap|proc|sys|dev)(/|$)|$)"
).match
TRIED_KINDS = (stat.S_IFREG, stat.S_IFDIR)


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(os.path.join(folder, ""))


def is_public(path: str, status: os.stat_result) -> bool:
    """A link may well lead to a certificate or a template that the system shows to everyone."""
    is_readable = bool(status.st_mode & stat.S_IROTH)
    is_in_opt = stat.S_ISDIR(status.st_mode) and is_within(path, "/opt")
    may_hold_secrets = is_in_opt or is_within(path, "/dev/shm")
    return is_readable and bool(is_systems(path)) and not may_hold_secrets


def is_tried(status: os.stat_result) -> bool:
    return stat.S_IFMT(status.st_mode) in TRIED_KINDS


def existing_file(path: str, status: os.stat_result) -> dict:
    return {
        "path": path,
        "identity": identity(status),
        "size": status.st_size,
        "modifiedNs": str(status.st_mtime_ns),
    }


def access_to(status: os.stat_result, above: str) -> str:
    """What decides who gets to an entry. Whoever enters a private folder may change all in it."""
    own = f"{status.st_dev} {status.st_uid} {status.st_gid} {status.st_mode};"
    if above.endswith(("private", ";" + own)):
        return above
    is_private = stat.S_ISDIR(status.st_mode) and not status.st_mode & 0o011
    return above + own + ("private" if is_private else "")


class Scanner:
    def __init__(self, mounts: list[dict], limits: dict[str, int]) -> None:
        self.mounts, self.limits = mounts, limits
        self.contents: list[str] = []
        self.linked: set[str] = set()
        self.link_targets: dict[str, dict] = {}
        self.write_targets: dict[str, dict] = {}
        self.steps: dict[str, dict] = {}
        # How many names of each file are still to be met.
        self.other_names: dict[str, int] = {}
        self.told: set[str] = set()
        self.untold: set[str] = set()
        # The protected folder, and then those that links lead to.
        self.folders: list[str] = []
        self.visited: set[str] = set()
        self.entries = 0
        self.gap: dict | None = None

    def of_way(self, path: str) -> dict:
        self.add_steps(trace(path)[2])
        return self.conclude(path)

    def of_file(self, path: str, status: os.stat_result) -> dict:
        self.count_name(status)
        return {**self.of_way(path), "file": existing_file(path, status)}

    def of_folder(self, folder: Folder) -> dict:
        self.add_steps(trace(folder.path)[2])
        self.folders.append(folder.path)
        self.walk(folder, ";", 0)
        # The list grows as links are found.
        for top in self.folders:
            if top != folder.path:
                self.walk_in(top, lambda top=top: descend(top)[0], top + ";", 0)
        return self.conclude(folder.path)

    def cut(self, kind: str, at: str) -> None:
        self.gap = self.gap or {"kind": kind, "at": at[:4096]}

    def walk_in(self, path: str, enter: Callable[[], Folder], above: str, depth: int) -> None:
        try:
            with suppress(FileNotFoundError), closing(enter()) as folder:
                if folder.path == path:
                    self.walk(folder, above, depth)
        except (OSError, Obstacle):
            self.cut("unlisted", path)

    def walk(self, folder: Folder, above: str, depth: int) -> None:
        own = folder.status()
        if identity(own) in self.visited:
            return
        self.visited.add(identity(own))
        if depth > self.limits["depth"]:
            self.cut("depth", folder.path)
            return
        access = access_to(own, above)
        entries = folder.first_entries(max(0, self.limits["entries"] - self.entries) + 1)
        self.entries += len(entries)
        if self.entries > self.limits["entries"]:
            self.cut("entries", folder.path)
            return
        for name, status in entries:
            if stat.S_ISLNK(status.st_mode):
                self.follow(folder, name)
            elif is_tried(status):
                self.note(status, access_to(status, access))
        for name, status in entries:
            if stat.S_ISDIR(status.st_mode):
                path = os.path.join(folder.path, name)
                self.walk_in(path, partial(folder.child, name), access, depth + 1)

    def note(self, status: os.stat_result, access: str) -> None:
        is_told = len(self.contents) < self.limits["told"]
        if is_told:
            self.contents.append(identity(status))
        (self.told if is_told else self.untold).add(access)
        self.count_name(status)

    def count_name(self, status: os.stat_result) -> None:
        if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
            left = self.other_names.get(identity(status), status.st_nlink)
            self.other_names[identity(status)] = left - 1

    def is_inside(self, path: str) -> bool:
        return any(is_within(path, top) for top in self.folders)

    def follow(self, folder: Folder, name: str) -> None:
        try:
            path, exists, steps = trace(os.readlink(name, dir_fd=folder.descriptor), folder.path)
            status = os.lstat(path)
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                self.cut("unlisted", os.path.join(folder.path, name))
            return
        is_shown = is_public(path, status)
        outside = [step for step in steps if not self.is_inside(step["path"])]
        self.add_steps([step for step in outside if not (is_shown and is_systems(step["path"]))])
        is_target = is_tried(status) if exists else stat.S_ISDIR(status.st_mode)
        if self.is_inside(path) or not is_target:
            return
        if not is_shown:
            self.add_target(path, status, exists)
        else:
            self.add_public(path, status, exists)

    def add_public(self, path: str, status: os.stat_result, exists: bool) -> None:
        """A folder of certificates has hundreds. Past the limit, only their identity is kept."""
        if exists and len(self.linked) < self.limits["told"]:
            self.linked.add(identity(status))
        if len(self.write_targets) < self.limits["links"] / 2:
            self.add_target(path, status, False)

    def add_target(self, path: str, status: os.stat_result, exists: bool) -> None:
        targets = self.link_targets if exists else self.write_targets
        if path in targets:
            return
        if len(targets) == self.limits["links"]:
            self.cut("links", path)
            return
        targets[path] = existing_file(path, status)
        if exists:
            self.count_name(status)
            self.folders += [path] if stat.S_ISDIR(status.st_mode) else []

    def add_steps(self, steps: list[dict]) -> None:
        """What the host has mounted cannot be renamed, and the sandbox may see what is under it."""
        for step in steps:
            path = step["path"]
            if path in self.steps or any(each["point"] == path for each in self.mounts):
                continue
            if len(self.steps) < self.limits["told"]:
                self.steps[path] = step
            else:
                self.cut("links", path)

    def mounted_below(self) -> list[str]:
        """What is mounted inside a folder stays writable when only the folder is made read-only."""
        tops, limit = tuple(top + "/" for top in self.folders), self.limits["mounts"]
        points = [each["point"] for each in self.mounts if each["point"].startswith(tops)]
        points = list(dict.fromkeys(points))
        if len(points) > limit:
            self.cut("mounts", points[limit])
        return points[:limit]

    def conclude(self, path: str) -> dict:
        mounted = []
        for point in self.mounted_below():
            # It may be hidden by a later mount, or lie in a folder that the walk could not list.
            with suppress(OSError):
                status = os.lstat(point)
                mounted += [identity(status)] if is_tried(status) else []
        hard_linked = [file for file, left in self.other_names.items() if left > 0]
        if len(hard_linked) > self.limits["told"]:
            self.cut("hard links", path)
            del hard_linked[self.limits["told"] :]
        targets = [each["identity"] for each in self.link_targets.values()]
        scan = {
            "folders": self.folders,
            "linkTargets": list(self.link_targets.values()),
            "writeTargets": list(self.write_targets.values()),
            "contents": list(dict.fromkeys(self.contents + mounted + hard_linked + targets)),
            "linked": sorted(self.linked),
            "hardLinked": hard_linked,
            "steps": list(self.steps.values()),
        }
        if self.gap:
            scan["gap"] = self.gap
        if self.untold:
            scan["untold"] = "alike" if self.untold <= self.told else "unlike"
        return scan
