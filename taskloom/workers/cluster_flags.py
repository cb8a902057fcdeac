"""How the runtime and an attempt on a Dask worker learn of each other: by flags on the scheduler.

Dask cannot stop a running task, and quietly runs one again when its worker is lost or retired,
even while the first is still running there.

- `wanted` is up until the attempt is given up.
- `begun` goes up before the function is called, so a rerun finds it, and reports the loss instead
  of calling. An attempt that was given up lowers it when it has stopped.
- `asked` is raised by the runtime, and lowered by an attempt that was given up but is running yet.
"""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from typing import Any

import distributed

LOOK_SECONDS = 0.25  # how soon a running step learns that it is given up


class ClusterUnreachable(ConnectionError):
    """The step could not be handed to the scheduler."""


class Flags:
    def __init__(self, key: str, client: Any) -> None:
        flag: Any = distributed.Event
        self.wanted = flag(f"{key}-wanted", client)
        self.begun = flag(f"{key}-begun", client)
        self.asked = flag(f"{key}-asked", client)

    async def lower_all(self) -> None:
        await self.wanted.clear()  # first, or a rerun could call the function
        await asyncio.gather(self.begun.clear(), self.asked.clear())


def on_loop(
    client: Any, request: Callable[[], Awaitable[Any]], seconds: float | None = None
) -> Any:
    """Dask's own blocking calls never return if the client is closed under them.

    `seconds` is counted in looks, so that time in which a step held the GIL does not count.
    """
    answer: Future[Any] = Future()

    async def ask() -> None:
        try:
            answer.set_result(await request())
        except (Exception, asyncio.CancelledError) as error:
            answer.set_exception(error)

    if client.status == "running":
        client.loop.add_callback(ask)
    looks = itertools.count()
    while client.status == "running" and not answer.done():
        if seconds and next(looks) * LOOK_SECONDS > seconds:
            raise ClusterUnreachable("the Dask scheduler does not answer")
        wait([answer], LOOK_SECONDS)
    if client.status != "running" and (not answer.done() or answer.exception()):
        raise ClusterUnreachable(f"the Dask client is {client.status}; check Runtime(cluster=)")
    return answer.result()
