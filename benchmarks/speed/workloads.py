"""What is timed, and how fast taskloom has to be at it. It needs the standard library alone."""

from collections.abc import Callable
from typing import Any, NamedTuple

from benchmarks.speed import samples

AT_ONCE = 10
PAGE = 100


class Workload(NamedTuple):
    title: str
    size: int
    form: str  # the method of a system that does it: see `trial.Plain`
    bar: float  # times as fast as the baseline
    goal: float | None = None
    step: Callable[[Any], Any] = samples.increment
    given: Callable[[int], Any] = samples.numbers  # the input, for a size

    @property
    def is_rate(self) -> bool:
        """Whether it is timed as a whole. Otherwise each call is, and the median counts."""
        return self.form not in ("one", "client", "status", "page")


FIRST_RESULT = "first-result"
_ROWS = f"{samples.ROWS:,}"

WORKLOADS = {
    "steps": Workload("{:,} sequential steps", 2000, "chain", 5, 6, given=lambda _: 0),
    "runs": Workload("{:,} one-step runs", 1000, "runs", 8, 12),
    "batch": Workload("batch of {:,} numbers", 2000, "batch", 20, 30),
    "latency": Workload("start to result", 200, "one", 5, 6),
    FIRST_RESULT: Workload("process start to first result", 1, "one", 1),
    "dict-rows": Workload(
        f"{_ROWS} dict rows through {{:,}} steps",
        size=60,
        form="chain",
        bar=1,
        goal=2,
        step=samples.restock,
        given=lambda _: samples.orders(),
    ),
    "dataclass-rows": Workload(
        f"{_ROWS} dataclasses through {{:,}} steps",
        size=25,
        form="chain",
        bar=1,
        goal=2,
        step=samples.postpone,
        given=lambda _: samples.invoices(),
    ),
    "agent": Workload(
        "{:,} agent passes, storing all messages",
        size=300,
        form="loop",
        bar=2,
        goal=4,
        step=samples.converse,
        given=lambda _: samples.prompt(),
    ),
    "agent-appending": Workload(
        "{:,} agent passes, peers storing the new ones",
        size=300,
        form="appending",
        bar=2,
        goal=4,
        step=samples.reply,
        given=lambda _: samples.prompt(),
    ),
    "dict-batch": Workload(
        "batch of {:,} dict records", 2000, "batch", 12, 20, samples.price, samples.orders
    ),
    "status": Workload("status of a run", 500, "status", 4, 8),
    "history": Workload(f"page of {PAGE} history rows", 100, "page", 2, 4),
    "client": Workload("start to result, from another process", 100, "client", 4, 8),
    "children": Workload("batch of {:,} child runs", 500, "children", 18),
    "signals": Workload("{:,} signals to a run", 500, "signals", 14),
    "async-items": Workload("batch of {:,} async items", 1000, "async_batch", 16),
}
