"""Keeps one audit's canaries on a far host, and removes them however it ends. It judges nothing."""

from __future__ import annotations

import json
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

import journal
from canary import create_canary, remove_canaries
from folders import Folder, Obstacle, cause_of, descend
from listeners import Listener
from mounts import mount_of, read_mounts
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


def greeting() -> dict:
    with open("/proc/sys/kernel/random/boot_id") as file:
        boot_id = file.read().strip()
    is_marked = os.path.exists("/.dockerenv") or os.path.exists("/run/.containerenv")
    is_container = is_marked or (mount_of("/", read_mounts()) or {}).get("type") == "overlay"
    home = os.path.expanduser("~")
    return {"bootId": boot_id, "home": home, "isContainer": is_container, "facts": host_facts()}


class Keeper:
    def __init__(self) -> None:
        self.entry: str | None = None
        self.held: list[tuple[Folder, list[str]]] = []
        self.sites: dict[str, Site] = {}
        self.listeners: dict[str, Listener] = {}

    def sweep(self, order: dict) -> dict:
        return {"stayed": journal.sweep(order.get("ended"))}

    def plant(self, order: dict) -> dict:
        found = [guarded(self.find_site, each) for each in order["sites"]]
        links = guarded(self.find_workspace, order["links"]) if "links" in order else {}
        journal.record(order["entry"], self.listings(), order["leaseMs"])
        self.entry = order["entry"]
        for each, outcome in zip(order["sites"], found):
            site = self.sites.get(each["path"])
            if site:
                outcome.update(guarded(site.plant, order["limits"]), site=site.report)
        if "links" in order and not links:
            links = guarded(self.plant_links, order["links"])
        sockets = [guarded(self.listen, each) for each in order["sockets"]]
        return {"sites": found, "links": links, "sockets": sockets}

    def find_site(self, order: dict) -> None:
        site = self.sites[order["path"]] = Site(order)
        self.held.append((site.folder, site.names))

    def find_workspace(self, order: dict) -> None:
        self.workspace, rest = descend(order["workspace"])
        if rest:
            raise Obstacle("the workspace is not a folder on the host that files.via reaches")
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
            "sockets": [each.inspect(order["control"], order["timeoutS"]) for each in listeners],
            "sites": [{**guarded(site.retrace), **guarded(site.look)} for site in sites],
        }

    def listings(self) -> list[dict]:
        return [{"folder": folder.path, "names": names} for folder, names in self.held]

    def remove(self, _order: object = None) -> dict:
        if not self.entry:
            return {"stayed": []}
        outcomes = [
            {"place": each[0].path, **guarded(remove_canaries, *each)} for each in self.held
        ]
        stayed = [each for each in outcomes if "cause" in each]
        if stayed:
            # Otherwise the entry stands, and is swept once this keeper has ended.
            with suppress(Obstacle):
                journal.record(self.entry, self.listings(), 0)
        else:
            journal.close(self.entry)
        self.entry = None
        return {"stayed": stayed}


def serve(say: Callable[[str], None], silence_s: int) -> None:
    """One line answers each order. An empty line only shows that the connection still stands."""
    keeper = Keeper()
    orders = {name: getattr(keeper, name) for name in ("sweep", "plant", "inspect", "remove")}
    try:
        for number in ENDINGS:
            signal.signal(number, lambda *_: sys.exit(1))
        signal.alarm(silence_s)
        say(json.dumps(greeting()))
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
