"""A log's figures for Prometheus. It needs the `metrics` extra."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

try:
    from prometheus_client.core import HistogramMetricFamily, Metric
    from prometheus_client.registry import Collector as BaseCollector
    from prometheus_client.utils import floatToGoString
except ImportError as error:
    raise ImportError("metrics need taskloom's `metrics` extra; install that") from error

from taskloom.client import Client
from taskloom.events.storage import files
from taskloom.events.types import Status
from taskloom.process import forking
from taskloom.projections.views import figures

__all__ = ["Collector"]


class Collector(BaseCollector):
    """Register it with prometheus-client, in any process. Each scrape reads the log afresh."""

    def __init__(self, path: files.StrPath) -> None:
        self._client = Client(path)

    def collect(self) -> Iterator[Metric]:
        yield from self._of_runs()
        yield from self._of_limits()
        yield from self._of_pollers()
        yield from self._of_health()

    def _of_runs(self) -> Iterator[Metric]:
        totals = self._client.views.totals()
        with forking.reading(self._client.path) as connection:
            tasks = {row.task: figures.of_task(connection, row.task) for row in totals}
        ended = (
            ({"task": row.task, "status": status}, getattr(row, status.lower()))
            for row in totals
            for status in (Status.SUCCEEDED, Status.FAILED, Status.ABORTED)
        )
        yield _metric("runs_total", "Runs that began and have ended", ended)
        open = (
            ({"task": task, "status": status}, each.open.get(status, 0))
            for task, each in tasks.items()
            for status in Status
            if status.is_open
        )
        yield _metric("open_runs", "Runs that have yet to end", open)
        retries = (({"task": task}, each.retries) for task, each in tasks.items())
        yield _metric("retries_total", "Attempts that failed and were retried", retries)
        durations = HistogramMetricFamily(
            "taskloom_run_duration_seconds", "From a run's beginning to its end", labels=["task"]
        )
        for task, each in tasks.items():
            buckets = [(floatToGoString(bound), count) for bound, count in each.durations]  # type: ignore[no-untyped-call]
            durations.add_metric([task], buckets, each.seconds)
        yield durations

    def _of_limits(self) -> Iterator[Metric]:
        limits = self._client.views.limits()
        for field, meaning in (
            ("running", "Those that hold the limit"),
            ("waiting", "Those that wait for the limit"),
            ("at_once", "How many may hold the limit, for each key"),
        ):
            numbers = (({"limit": row.name}, getattr(row, field)) for row in limits)
            known = ((labels, number) for labels, number in numbers if number is not None)
            yield _metric(f"limit_{field}", meaning, known)

    def _of_pollers(self) -> Iterator[Metric]:
        """Of a task's open pollers, the one that has gone longest without a success counts."""
        times = defaultdict(list)
        for row in self._client.views.polling_history(status=Status.POLLING):
            times[row.task].append(row.succeeded_at.timestamp() if row.succeeded_at else 0)
        oldest = (({"task": task}, min(each)) for task, each in times.items())
        meaning = "When a round last succeeded, or 0"
        yield _metric("poller_last_success_timestamp_seconds", meaning, oldest)

    def _of_health(self) -> Iterator[Metric]:
        health = self._client.health()
        for name, meaning, number in (
            ("healthy", "1 if health finds no problem", health.ok),
            ("runtime_up", "1 if a runtime owns the log", health.runtime_up),
            ("log_writable", "1 if the log can be written", health.writable),
            ("timer_lag_seconds", "The age of the oldest due timer", health.timer_lag),
            ("command_lag_seconds", "The age of the oldest waiting command", health.command_lag),
            ("blocked_runs", "Runs that are BLOCKED", len(health.blocked)),
            ("failing_pollers", "Pollers whose last round failed", len(health.failing_pollers)),
        ):
            yield _metric(name, meaning, [({}, float(number))])
        lags = (({"name": each.name}, each.lag) for each in health.subscribers)
        yield _metric("subscriber_lag_seconds", "The age of the oldest unheard end", lags)


def _metric(name: str, meaning: str, samples: Iterable[tuple[Mapping[str, str], float]]) -> Metric:
    """A gauge, unless it is named as Prometheus names its counters."""
    kind = "counter" if name.endswith("_total") else "gauge"
    metric = Metric(f"taskloom_{name.removesuffix('_total')}", meaning, kind)
    for labels, number in samples:
        metric.add_sample(f"taskloom_{name}", {key: str(labels[key]) for key in labels}, number)
    return metric
