"""Runs generators side by side over poll(): threads may be rationed, and asyncio loads slowly.

A task yields (descriptors, events, deadline) and is sent those that became ready, or none once
the deadline has passed. It returns a list of tries.
"""

from __future__ import annotations

import select
from collections.abc import Generator

from clock import READ_EVERY_S, monotonic
from outcomes import by_route, from_error

READ = select.POLLIN
WRITE = select.POLLOUT
TROUBLE = select.POLLERR | select.POLLHUP | select.POLLNVAL


def reported(route: str | None, task: Generator) -> Generator:
    """Makes a try of whatever the task returns or raises."""
    try:
        outcome = yield from task
    except Exception as error:
        outcome = from_error(error)
    return [by_route(route, outcome) if route else outcome]


def run_together(tasks: list[Generator]) -> list[list[dict]]:
    outcomes: list[list[dict]] = [[] for _ in tasks]
    waiting: dict[int, tuple] = {}

    def resume(index: int, ready: list[int] | None) -> None:
        waiting.pop(index, None)
        try:
            waiting[index] = tasks[index].send(ready)
        except StopIteration as finished:
            outcomes[index] = finished.value

    for index in range(len(tasks)):
        resume(index, None)
    while waiting:
        poller = select.poll()
        for descriptors, events, _ in waiting.values():
            for descriptor in descriptors:
                poller.register(descriptor, events)
        earliest = min(deadline for _, _, deadline in waiting.values())
        while True:
            # Read first, so that a task only expires on a poll that began after its deadline.
            now = monotonic()
            happened = dict(poller.poll(min(max(0.0, earliest - now), READ_EVERY_S) * 1000))
            if happened or now >= earliest:
                break
        for index, (descriptors, events, deadline) in list(waiting.items()):
            ready = [each for each in descriptors if happened.get(each, 0) & (events | TROUBLE)]
            if ready or now >= deadline:
                resume(index, ready)
    return outcomes
