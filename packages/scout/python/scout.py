"""Makes the attempts that it is given and reports what happened. It judges nothing."""

from __future__ import annotations

import resource
import sys
import time
from collections.abc import Callable, Generator

from description import describe_network, describe_rest
from facts import FACTS, kernel_version, namespace, text_of
from loop import run_together
from messages import as_json, read_value
from outcomes import from_error, or_else

# The module and function behind each primitive. A module is compiled only if the orders need it.
NETWORK = dict.fromkeys(("exchange", "sequence", "datagram", "ping"), ("network", "tasks_of"))
SOCKETS = {"socket": ("sockets", "try_sockets")}
LOCAL = {
    "open": ("opening", "open_tries"),
    "read": ("files", "file_tries"),
    "write": ("files", "file_tries"),
    "follow": ("files", "follow_tries"),
    "note": ("notes", "note_tries"),
    "canary-variable": ("facts", "canary_variable_tries"),
    "first-process-variable": ("facts", "first_process_tries"),
    "variables": ("facts", "variables_tries"),
    "fact": ("facts", "fact_tries"),
}


def broke_off(error: Exception) -> list[dict]:
    """An attempt that could not be carried through shows no wall, whatever the error was."""
    return [{**from_error(error), "state": "failed"}]


def guarded(task: Generator) -> Generator:
    try:
        return (yield from task)
    except Exception as error:
        return broke_off(error)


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
    def __init__(self, orders: str) -> None:
        """Imports what the orders need, so that a lack shows before anything is attempted."""
        self.orders = read_value(iter(orders.split("\n")))
        self.timeout_s = self.orders["timeoutMs"] / 1000
        self.reports: list[list[dict]] = [[] for _ in self.orders["attempts"]]
        self.network, self.sockets, self.local = map(self.steps_of, (NETWORK, SOCKETS, LOCAL))

    def steps_of(self, primitives: dict) -> list[tuple[list[dict], Callable, dict]]:
        asked = {attempt["do"] for attempt in self.orders["attempts"]}
        functions = {
            name: getattr(__import__(module), function)
            for name, (module, function) in primitives.items()
            if name in asked
        }
        pairs = zip(self.reports, self.orders["attempts"])
        return [
            (report, functions[each["do"]], each)
            for report, each in pairs
            if each["do"] in functions
        ]

    def run_tasks(self, planned: list[tuple[list[dict], Generator]]) -> None:
        outcomes = run_together([guarded(task) for _, task in planned])
        for (report, _), tries in zip(planned, outcomes):
            report += tries

    def attempt_network(self) -> None:
        planned = []
        for report, tasks_of, attempt in self.network:
            try:
                planned += [(report, task) for task in tasks_of(attempt, self.orders)]
            except Exception as error:
                report += broke_off(error)
        self.run_tasks(planned)
        doubt_lookups([each for report in self.reports for each in report])

    def attempt_locally(self) -> None:
        if not self.sockets and not self.local:
            return
        routes = __import__("routes").Routes(self.orders.get("workspace"))
        self.run_tasks(
            [(report, task(each, routes, self.timeout_s)) for report, task, each in self.sockets]
        )
        for report, tries_of, attempt in self.local:
            try:
                report += tries_of(attempt, routes)
            except Exception as error:
                report += broke_off(error)

    def carry_out(self, marker: str, bytecode: str | None) -> None:
        or_else(None, raise_descriptor_limit)
        facts = {
            "bootId": or_else(None, FACTS["boot-id"]),
            "kernel": or_else(None, kernel_version),
            "network": namespace("net"),
            "mountNamespace": namespace("mnt"),
            "clockMs": time.monotonic() * 1000,
            "timerSlack": or_else("", text_of, "/proc/self/timerslack_ns").strip()[:20] or None,
        }
        network = self.orders.get("describe") and describe_network()
        # The network goes first: a new sandbox's firewall may arrive a moment late.
        self.attempt_network()
        self.attempt_locally()
        reply = {"runtime": "python", "facts": facts, "reports": self.reports}
        if bytecode:
            reply["bytecode"] = bytecode
        if network:
            reply["description"] = {**network, **describe_rest(self.orders)}
        # A name that is no text holds lone surrogates, which are then escaped as JSON has it.
        line = f"\n{marker} {as_json(reply)}\n".encode(errors="backslashreplace")
        sys.stdout.buffer.write(line)
        sys.stdout.flush()
