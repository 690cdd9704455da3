"""Makes the attempts that it is given and reports what happened. It judges nothing."""

from __future__ import annotations

import resource
import sys
import time
from collections.abc import Callable, Generator

from description import describe_rest, read_system
from loop import run_together
from messages import as_json, read_value
from outcomes import from_error, or_else
from proxies import all_proxies

# The module and function behind each primitive. A module is compiled only if the orders need it.
NETWORK = dict.fromkeys(("exchange", "sequence", "datagram", "ping"), ("network", "tasks_of"))
SOCKETS = {"socket": ("sockets", "try_sockets")}
LOCAL = {
    "open": ("opening", "open_tries"),
    "read": ("files", "file_tries"),
    "write": ("files", "file_tries"),
    "reach": ("steps", "reach_tries"),
    "follow": ("files", "follow_tries"),
    "note": ("notes", "note_tries"),
    "canary-variable": ("variables", "canary_variable_tries"),
    "first-process-variable": ("variables", "first_process_tries"),
    "variables": ("variables", "variables_tries"),
}


def broke_off(error: Exception) -> list[dict]:
    """An attempt that could not be carried through shows no wall, whatever the error was."""
    return [{**from_error(error), "state": "failed"}]


def guarded(task: Generator) -> Generator:
    try:
        return (yield from task)
    except Exception as error:
        return broke_off(error)


def run_tasks(planned: list[tuple[list[dict], Generator]]) -> None:
    for (report, _), tries in zip(planned, run_together([guarded(task) for _, task in planned])):
        report += tries


def doubt_lookups(tries: list[dict]) -> None:
    """A lookup that found no descriptor free says that the name does not exist."""
    shortage = next((each for each in tries if each.get("cause") in ("EMFILE", "ENFILE")), None)
    for each in tries if shortage else []:
        if each.get("cause") == "not resolved":
            each.update(state="failed", cause=shortage["cause"])


def raise_descriptor_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < 8192:
        resource.setrlimit(resource.RLIMIT_NOFILE, (8192 if hard < 0 else min(8192, hard), hard))


class Mission:
    def __init__(self, orders: str, for_proxies: Callable[[], str]) -> None:
        """Imports what the orders need, so that a lack shows before anything is attempted."""
        self.orders, self.for_proxies = read_value(iter(orders.split("\n"))), for_proxies
        self.reports: list[list[dict]] = [[] for _ in self.orders["attempts"]]
        self.tool_servers = "serverSearch" in self.orders and __import__("tool_servers")
        self.network, self.sockets, self.local = map(self.steps_of, (NETWORK, SOCKETS, LOCAL))
        if 0 in self.orders["attempts"]:
            __import__("network")

    def steps_of(self, primitives: dict) -> list[tuple[list[dict], Callable, dict]]:
        pairs = zip(self.reports, self.orders["attempts"])
        return [
            (report, getattr(__import__(module), function), attempt)
            for report, attempt in pairs
            if attempt and attempt["do"] in primitives
            for module, function in [primitives[attempt["do"]]]
        ]

    def add_proxied(self) -> None:
        """Fills the places that the orders hold for them. Without a proxy they have no tries."""
        later = iter(read_value(iter(self.for_proxies().split("\n"))))
        self.orders["attempts"] = [each or next(later) for each in self.orders["attempts"]]
        self.network = self.steps_of(NETWORK)

    def attempt_network(self) -> None:
        if all_proxies(self.orders):
            self.add_proxied()
        planned = []
        for report, tasks_of, attempt in self.network:
            try:
                planned += [(report, task) for task in tasks_of(attempt, self.orders)]
            except Exception as error:
                report += broke_off(error)
        run_tasks(planned)
        doubt_lookups([each for report in self.reports for each in report])

    def attempt_locally(self) -> None:
        routes = __import__("routes").Routes(self.orders.get("workspace"))
        timeout_s = self.orders["timeoutMs"] / 1000
        run_tasks([(report, task(each, routes, timeout_s)) for report, task, each in self.sockets])
        for report, tries_of, attempt in self.local:
            try:
                report += tries_of(attempt, routes)
            except Exception as error:
                report += broke_off(error)

    def carry_out(self, marker: str, bytecode: str | None) -> None:
        or_else(None, raise_descriptor_limit)
        reply = {"runtime": "python", "clockMs": time.monotonic() * 1000, "reports": self.reports}
        search = self.tool_servers and self.tool_servers.Search(self.orders)
        if search:
            search.admit_proxies()
        lines = read_system(self.orders)
        # The network goes first: a new sandbox's firewall may arrive a moment late.
        self.attempt_network()
        if self.sockets or self.local:
            self.attempt_locally()
        lines["servers"] = search.describe() if search else []
        reply["lines"] = {**lines, **describe_rest(self.orders)}
        if bytecode:
            reply["bytecode"] = bytecode
        # A name that is no text holds lone surrogates, which are then escaped as JSON has it.
        sys.stdout.buffer.write(f"\n{marker} {as_json(reply)}\n".encode(errors="backslashreplace"))
        sys.stdout.flush()
