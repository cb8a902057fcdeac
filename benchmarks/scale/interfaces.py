"""Each everyday call through each interface, on a small run and on a large one.

A run prices its records in a batch, logs a line for each, and then waits for a signal. Each call
that ends or restarts a run gets a new one. The Client, its event loop and the dashboard share the
runtime's process. A command line is a process of its own, so `--version` is its floor. Times are
medians, by the wall.
"""

import asyncio
import json
import statistics
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from benchmarks.fresh import in_fresh_process
from benchmarks.scale.findings import Finding
from benchmarks.settings import Settings
from benchmarks.speed.samples import Row, orders
from taskloom import Client, RunTasks, Runtime, Step, Task, Var, WaitFor, current
from taskloom.endpoint import Endpoint
from taskloom.testing import VirtualClock
from taskloom.web.server import Server

_BAR_SECONDS = 0.1  # beyond the floor


def price(order: Row) -> float:
    current().log.info("priced", order=order["id"])
    return round(float(order["total"]) * 1.24, 2)


def total(prices: list[float], verdict: str) -> float:
    if verdict == "reject":
        raise ValueError("on purpose")
    return sum(prices)


PRICING = Task(
    "pricing",
    RunTasks(price, Var("orders"), into="prices"),
    WaitFor("verdict", into="verdict"),
    Step(total),
)
FILING = Task("filing", WaitFor("filed", match=Var("orders.0.id")))


class Call(NamedTuple):
    """`{id}` stands for the run's, and `{file}` for one with its inputs."""

    state: str  # that of its run before
    plain: Callable[["Endpoint", "Subject"], object]
    awaited: Callable[["Endpoint", "Subject"], Awaitable[object]] | None
    words: str
    page: str
    form: dict[str, str] | None = None
    uses_up: bool = False


class Subject(NamedTuple):
    id: str
    inputs: dict[str, list[Row]]


async def _result(endpoint: Endpoint, run: Subject) -> object:
    return await (await endpoint.get_async(run.id))


CALLS = {
    "start": Call(
        "open",
        lambda to, run: to.start("filing", run.inputs),
        lambda to, run: to.start_async("filing", run.inputs),
        "start filing --inputs {file}",
        "/tasks/start",
        {"task": "filing", "input.orders": "{orders}"},
    ),
    "look at an open run": Call(
        "open", lambda to, run: to.views.tree(run.id), None, "show {id}", "/runs/{id}"
    ),
    "variables": Call(
        "open",
        lambda to, run: to.get(run.id).variables(),
        lambda to, run: to.get(run.id).variables_async(),
        "variables {id}",
        "",
    ),
    "a page of log lines": Call(
        "open",
        lambda to, run: to.views.logs(run.id, limit=100),
        None,
        "logs {id} --limit 100",
        "/runs/{id}/logs",
    ),
    "health": Call(
        "open", lambda to, _: to.health(), lambda to, _: to.health_async(), "health", "/health"
    ),
    "result": Call("succeeded", lambda to, run: to.get(run.id).result(), _result, "", ""),
    "signal": Call(
        "open",
        lambda to, run: to.signal(run.id, "verdict", "accept"),
        lambda to, run: to.signal_async(run.id, "verdict", "accept"),
        "signal {id} verdict accept",
        "/runs/{id}/signal",
        {"name": "verdict", "input.value": "accept"},
        uses_up=True,
    ),
    "abort": Call(
        "open",
        lambda to, run: to.abort(run.id),
        lambda to, run: to.abort_async(run.id),
        "abort {id}",
        "/runs/{id}/abort",
        {},
        uses_up=True,
    ),
    "restart": Call(
        "failed",
        lambda to, run: to.restart(run.id),
        lambda to, run: to.restart_async(run.id),
        "restart {id}",
        "/runs/{id}/restart",
        {},
        uses_up=True,
    ),
}


def measure(settings: Settings) -> Iterator[Finding]:
    sizes = 10, settings.size(5_000)
    with settings.new_database() as path:
        floor, times = in_fresh_process(_time_all, path, sizes, min(settings.trials, 3))
    for name, by_interface in times.items():
        shown = (
            f"{k} {few * 1e3:.3g} / {many * 1e3:.3g}" for k, (few, many) in by_interface.items()
        )
        worst = max(max(each) - floor * (k == "command line") for k, each in by_interface.items())
        case = f"{name}, with {sizes[0]} / {sizes[1]:,} records, in ms"
        bar = f"under 100, beyond {floor * 1e3:.0f} for a process"
        yield Finding(case, ", ".join(shown), bar, worst < _BAR_SECONDS)


class _Bench:
    def __init__(self, path: Path, parts: ExitStack) -> None:
        self._path, self._clock = path, VirtualClock()  # it can wait until all is at rest
        self._runtime = parts.enter_context(Runtime(path, [PRICING, FILING], clock=self._clock))
        self._client, self._loop = Client(path), parts.enter_context(asyncio.Runner())
        server = Server(path, 0)
        threading.Thread(target=server.run, daemon=True).start()
        parts.callback(server.stop)
        self._origin, _, token = server.link.partition("/?token=")
        self._browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self._browser.addheaders = [("Authorization", f"Bearer {token}"), ("Origin", self._origin)]
        self._browser.open(self._origin).read()

    def subject(self, state: str, size: int) -> Subject:
        run = self._runtime.start(PRICING, inputs := {"orders": orders(size)})
        self._path.with_suffix(".json").write_text(json.dumps(inputs))
        if state != "open":
            self._runtime.signal(run.id, "verdict", "reject" if state == "failed" else "accept")
        return Subject(run.id, inputs)

    def interfaces(self, call: Call) -> Iterator[tuple[str, Callable[[Subject], object]]]:
        yield "Runtime", lambda run: call.plain(self._runtime, run)
        yield "Client", lambda run: call.plain(self._client, run)
        if awaited := call.awaited:
            yield "await", lambda run: self._loop.run(_awaiting(awaited(self._client, run)))
        if call.words:
            yield "command line", lambda run: self._type(call, run)
        if call.page:
            yield "dashboard", lambda run: self._click(call, run)

    def timed(self, act: Callable[[], object]) -> float:
        self._clock.advance()
        began = time.perf_counter()
        act()
        return time.perf_counter() - began

    def _type(self, call: Call, run: Subject) -> None:
        file = self._path.with_suffix(".json")
        words = [word.format(id=run.id, file=file) for word in call.words.split()]
        _command_line(*words, "--db", str(self._path))

    def _click(self, call: Call, run: Subject) -> None:
        """An action includes the page that follows it."""
        fields = {
            name: json.dumps(run.inputs["orders"]) if text == "{orders}" else text
            for name, text in (call.form or {}).items()
        }
        body = None if call.form is None else urlencode(fields).encode()
        self._browser.open(self._origin + call.page.format(id=run.id), body).read()


async def _awaiting(work: Awaitable[object]) -> None:
    await work


def _command_line(*words: str) -> None:
    subprocess.run([sys.executable, "-m", "taskloom", *words], check=True, capture_output=True)


def _time_all(
    path: Path, sizes: tuple[int, ...], trials: int
) -> tuple[float, dict[str, dict[str, list[float]]]]:
    times: dict[str, dict[str, list[float]]] = {name: {} for name in CALLS}
    with ExitStack() as parts:
        bench = _Bench(path, parts)
        for (name, call), size in product(CALLS.items(), sizes):
            shared = None if call.uses_up else bench.subject(call.state, size)
            for interface, act in bench.interfaces(call):
                runs = (shared or bench.subject(call.state, size) for _ in range(trials))
                median = statistics.median(bench.timed(partial(act, run)) for run in runs)
                times[name].setdefault(interface, []).append(median)
        floors = [bench.timed(partial(_command_line, "--version")) for _ in range(trials)]
    return statistics.median(floors), times
