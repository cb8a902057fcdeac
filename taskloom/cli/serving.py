"""The commands that serve until they are told to end: `serve` and `ui`."""

import errno
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from taskloom.cli import options
from taskloom.cli.exits import Interrupted, Refusal, interruptible
from taskloom.cli.output import say, say_closing, set_up_logging
from taskloom.cli.scripts import Script
from taskloom.client import Client
from taskloom.events.errors import AlreadyRunning, LogError, listing
from taskloom.process.ownership import is_owned
from taskloom.runtime import Runtime

_LOOPBACK = "127.0.0.1"
_RETRY_SECONDS = 0.1


@click.command()
@click.argument("file", metavar="FILE.py")
@click.option(
    "--keep", type=options.age, metavar="AGE", help="Prune what ended longer ago, such as 30d."
)
@click.option("--standby", is_flag=True, help="If a runtime owns the log, take over when it goes.")
@click.option(
    "--metrics",
    "port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="Serve Prometheus metrics on this port; 0 takes a free one.",
)
@click.option(
    "--metrics-host", "host", metavar="HOST", show_default=_LOOPBACK, help="The address for those."
)
@options.hosting
@options.db
def serve(
    file: str,
    keep: timedelta | None,
    standby: bool,
    port: int | None,
    host: str | None,
    log_level: str,
    db: Path,
    **hosting: Any,
) -> None:
    """Run a file's tasks for clients, until SIGINT or SIGTERM.

    Open runs go on, and commands that were stored meanwhile take effect. A module-level
    `subscribers`, a dict of names and functions, gives durable subscribers.
    """
    if host is not None and port is None:
        raise click.BadParameter("give the port with --metrics", param_hint="--metrics-host")
    with interruptible(), suppress(Interrupted), ExitStack() as parts:
        script = Script(file)
        subscribers = script.subscribers()
        set_up_logging(log_level)
        # First, so that a port that cannot be had is refused before any step has run
        metrics = None if port is None else _Metrics(parts, host or _LOOPBACK, port, standby)
        _enrol(db, subscribers)
        try:
            runtime = script.open_runtime(db, keep=keep, standby=standby, **hosting)
        except AlreadyRunning as error:
            raise Refusal(f"{error} (--standby would wait, and take over)") from None
        parts.enter_context(runtime)
        for name, callback in subscribers.items():
            runtime.subscribe(callback, name)
        if metrics:
            metrics.publish(runtime.path)
        with _announcing(runtime, script):
            runtime.serve()
        if not runtime.is_standby:
            say_closing(hosting["grace"])


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8765, help="0 takes a free one.")
@options.db
def ui(port: int, db: Path) -> None:
    """Open the dashboard, on 127.0.0.1."""
    path = Client(db).path
    with _needing_extra("web", "the dashboard"):
        from taskloom.web import serve

        serve(path, port)


class _Metrics:
    """With `waits`, a port that is in use is taken once its holder has gone."""

    def __init__(self, parts: ExitStack, host: str, port: int, waits: bool) -> None:
        with _needing_extra("metrics", "--metrics"):
            from prometheus_client import CollectorRegistry

        self._registry = CollectorRegistry()
        self._host, self._port = host, port
        self._server = parts.enter_context(ExitStack())
        try:
            self._bind()
        except (OSError, UnicodeError) as error:
            problem = f"metrics cannot be served on port {port} of {host}: {error}"
            if not (waits and isinstance(error, OSError) and error.errno == errno.EADDRINUSE):
                raise Refusal(problem) from None
            say(f"Port {port} is in use: metrics will be served once it is free.")
            parts.enter_context(_retrying(self._try_to_bind))

    def publish(self, path: Path) -> None:
        from taskloom.metrics import Collector

        self._registry.register(Collector(path))

    def _try_to_bind(self) -> bool:
        with suppress(OSError):
            self._bind()
            return True
        return False

    def _bind(self) -> None:
        from prometheus_client import start_http_server

        server, _ = start_http_server(self._port, self._host, self._registry)
        self._server.callback(server.server_close)
        self._server.callback(server.shutdown)
        host = f"[{self._host}]" if ":" in self._host else self._host
        say(f"Metrics are at http://{host}:{server.server_port}/metrics")


def _enrol(db: Path, subscribers: Mapping[str, Callable[..., object]]) -> None:
    """Stores new names ahead of the opening, so that they miss no run that ends right after it."""
    if subscribers:
        with suppress(LogError), Client(db) as client:  # there may be no log yet
            known = {each.name for each in client.health().subscribers}
            for name in () if is_owned(client.path) else subscribers.keys() - known:
                client.subscribe(subscribers[name], name)()


@contextmanager
def _announcing(runtime: Runtime, script: Script) -> Iterator[None]:
    def announce() -> bool:
        if owns := not runtime.is_standby:
            say(f"Serving {listing(sorted(script.tasks))} on {runtime.path}.")
        return owns

    if announce():
        yield
        return
    say(f"Standing by, until the runtime that owns {runtime.path} has gone.")
    with _retrying(announce):
        yield


@contextmanager
def _retrying(attempt: Callable[[], bool]) -> Iterator[None]:
    """On a thread, until it succeeds or the block ends."""
    over = threading.Event()

    def retry() -> None:
        while not (over.wait(_RETRY_SECONDS) or attempt()):
            pass

    thread = threading.Thread(target=retry, name="taskloom-serve", daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


@contextmanager
def _needing_extra(extra: str, feature: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise Refusal(
            f"{feature} needs {error.name}, which comes with the [{extra}] extra; "
            f"in taskloom's folder, run: pip install '.[{extra}]'"
        ) from None
