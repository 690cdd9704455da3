"""Keeps one audit's canaries on another host, and removes them however it ends. It judges nothing."""

from __future__ import annotations

import json
import os
import re
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

import journal
from canary import create_canary, remove_canaries
from folders import Folder, Obstacle, cause_of, descend
from listeners import Listener
from scan import Scanner
from sites import Site

ENDINGS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGALRM)


def guarded(action: Callable, *given: object) -> dict:
    try:
        return action(*given) or {}
    except (OSError, Obstacle) as error:
        return {"cause": cause_of(error)}


def host_facts() -> dict:
    """As a scout reports them, to show what a sandbox has in common with this host."""
    facts = {}
    with suppress(OSError):
        facts["process-namespace"] = os.readlink("/proc/self/ns/pid")
        facts["mount-namespace"] = os.readlink("/proc/self/ns/mnt")
        facts["ipc-namespace"] = os.readlink("/proc/self/ns/ipc")
        with open("/proc/1/stat", encoding="latin1") as file:
            facts["first-process-start"] = file.read().rpartition(") ")[2].split()[19]
    return facts


def read_mounts() -> list[dict]:
    with open("/proc/self/mountinfo", encoding="utf-8", errors="surrogateescape") as file:
        rows = [line.split(" ") for line in file]
    mounts = []
    for row in rows:
        root, point = (re.sub(r"\\(\d{3})", lambda m: chr(int(m[1], 8)), at) for at in row[3:5])
        kind = row[row.index("-", 6) + 1]
        mounts.append({"device": row[2], "root": root, "point": point, "type": kind})
    return mounts


def host_info() -> dict:
    with open("/proc/sys/kernel/random/boot_id") as file:
        boot_id = file.read().strip()
    is_marked = os.path.exists("/.dockerenv") or os.path.exists("/run/.containerenv")
    types = {each["point"]: each["type"] for each in read_mounts()}
    is_container = is_marked or types.get("/") == "overlay"
    home = os.path.expanduser("~")
    return {"bootId": boot_id, "home": home, "isContainer": is_container, "facts": host_facts()}


class Keeper:
    def __init__(self) -> None:
        self.journal_id: str | None = None
        self.held: list[tuple[Folder, list[str]]] = []
        self.sites: dict[str, Site] = {}
        self.listeners: dict[str, Listener] = {}

    def sweep(self, order: dict) -> dict:
        return {"stayed": journal.sweep(order.get("ended"))}

    def plant(self, order: dict) -> dict:
        found = [guarded(self.find_site, each) for each in order["sites"]]
        links = guarded(self.find_workspace, order["links"]) if "links" in order else {}
        journal.record(order["journalId"], self.listings(), order["leaseMs"])
        self.journal_id = order["journalId"]
        mounts = read_mounts() if self.sites else []
        for each, outcome in zip(order["sites"], found):
            site = self.sites.get(each["path"])
            if site:
                outcome.update(guarded(site.describe, Scanner(mounts, order["limits"])))
            if "site" in outcome:
                outcome.update(guarded(site.plant))
        if "links" in order and not links:
            links = guarded(self.plant_links, order["links"])
        sockets = [guarded(self.listen, each) for each in order["sockets"]]
        return {"sites": found, "links": links, "sockets": sockets, "mounts": mounts}

    def find_site(self, order: dict) -> None:
        site = self.sites[order["path"]] = Site(order)
        self.held.append((site.folder, site.names))

    def find_workspace(self, order: dict) -> None:
        self.workspace, rest = descend(order["workspace"])
        if rest:
            raise Obstacle("the workspace is not a folder on the host")
        self.held.append((self.workspace, [*order["names"].values(), order["landmark"]["name"]]))

    def plant_links(self, order: dict) -> None:
        landmark = order["landmark"]
        readable = os.stat_result((0o644, *self.workspace.status()[1:]))
        os.close(create_canary(self.workspace, landmark["name"], landmark["text"], readable))
        for path, name in order["names"].items():
            site = self.sites.get(path)
            if site and not site.beside and site.descriptor is not None:
                canary = os.path.join(site.folder.path, site.order["canary"])
                os.symlink(canary, name, dir_fd=self.workspace.descriptor)

    def listen(self, order: dict) -> dict:
        listener = self.listeners[order["kind"]] = Listener(order["kind"], order["name"])
        return {"port": listener.port}

    def inspect(self, order: dict) -> dict:
        sites = [self.sites[path] for path in order["paths"]]
        listeners = [self.listeners[kind] for kind in order["sockets"]]
        return {
            "sockets": [each.inspect(order["control"], order["timeoutMs"]) for each in listeners],
            "sites": [{**guarded(site.retrace), **guarded(site.look)} for site in sites],
        }

    def listings(self) -> list[dict]:
        return [{"folder": folder.path, "names": names} for folder, names in self.held]

    def remove(self, _order: object = None) -> dict:
        if not self.journal_id:
            return {"stayed": []}
        outcomes = [
            {"place": each[0].path, **guarded(remove_canaries, *each)} for each in self.held
        ]
        stayed = [each for each in outcomes if "cause" in each]
        if stayed:
            # Otherwise the entry stands, and is swept once this keeper has ended.
            with suppress(Obstacle):
                journal.record(self.journal_id, self.listings(), 0)
        else:
            journal.close(self.journal_id)
        self.journal_id = None
        return {"stayed": stayed}


def serve(say: Callable[[str], None], silence_s: int) -> None:
    """One line answers each order. An empty line only shows that the connection still stands."""
    keeper = Keeper()
    orders = {name: getattr(keeper, name) for name in ("sweep", "plant", "inspect", "remove")}
    try:
        for number in ENDINGS:
            signal.signal(number, lambda *_: sys.exit(1))
        signal.alarm(silence_s)
        say(json.dumps(host_info()))
        for line in sys.stdin.buffer:
            signal.alarm(silence_s)
            if line.strip():
                order = json.loads(line)
                say(json.dumps(guarded(orders[order["do"]], order)))
    finally:
        for number in ENDINGS:
            signal.signal(number, signal.SIG_IGN)
        with suppress(OSError, Obstacle):
            keeper.remove()
