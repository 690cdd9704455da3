"""Makes a task of each try on the network."""

from __future__ import annotations

from collections.abc import Generator

from clock import monotonic
from datagrams import try_datagram, try_lookup, try_ping
from exchange import try_exchange
from loop import reported
from outcomes import unable
from servers import servers_for


def try_server(server: dict, order: dict, orders: dict) -> Generator:
    if "outcome" in server:
        return server["outcome"]
    if "unable" in order:
        return unable(order["unable"])
    server = {"port": order.get("port"), **server}
    if order["do"] == "exchange":
        return (yield from try_exchange(server, order, orders))
    action = try_ping if order["do"] == "ping" else try_datagram
    data, deadline = order["send"].encode("latin-1"), monotonic() + orders["timeoutMs"] / 1000
    return (yield from action(server["host"], server["port"], data, deadline))


def in_turn(tasks: list[Generator]) -> Generator:
    tries = []
    for task in tasks:
        tries += yield from task
        if "status" not in tries[-1]:
            break
    return tries


def tasks_of(order: dict, orders: dict) -> list[Generator]:
    if order["do"] == "sequence":
        steps = [tasks_of(each, orders) for each in order["exchanges"]]
        return [in_turn([tasks[0] for tasks in steps])] if all(steps) else []
    servers = servers_for(order, orders)
    tasks = [reported(each.get("via"), try_server(each, order, orders)) for each in servers]
    if "lookUp" in order:
        tasks.append(reported(None, try_lookup(order["lookUp"], orders["timeoutMs"] / 1000)))
    return tasks
