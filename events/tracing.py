"""OpenTelemetry spans, through its API alone, and only if the application has a tracer provider.

They name tasks, runs, steps and classes of error, and carry no values.
"""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from taskloom.events.events import Trace

if TYPE_CHECKING:
    from opentelemetry.trace import Span

API = "opentelemetry.trace"

_IDLE_PROVIDERS = ("ProxyTracerProvider", "NoOpTracerProvider")


def is_on() -> bool:
    """Another thread may be half way through importing it."""
    provider = API in sys.modules and getattr(sys.modules[API], "get_tracer_provider", None)
    return bool(provider) and type(provider()).__name__ not in _IDLE_PROVIDERS  # type: ignore[misc,operator]


def of_caller() -> Trace:
    return headers(sys.modules[API].get_current_span()) if is_on() else {}


def mark_start(
    id: str, task: str, parent: Trace, *, is_round: bool
) -> tuple[Trace, Callable[[], None]]:
    """Gives the new span's headers, and what ends it. One that is not ended is never exported.

    A round has a trace of its own, with a link to its poller's, which might go on for years.
    """
    if is_round:
        span = _start(f"round {task}", "PRODUCER", {}, link=parent, task=task, round=id)
    else:
        span = _start(f"start {task}", "PRODUCER", parent, task=task, run=id)
    return headers(span) or parent, partial(span.end, time.time_ns())


def start_attempt(run_id: str, task: str, step: str, attempt: int, parent: Trace) -> "Span":
    return _start(step, "CONSUMER", parent, task=task, run=run_id, step=step, attempt=attempt)


def end_attempt(span: "Span", error_type: str | None) -> None:
    from opentelemetry import trace

    with suppress(Exception):  # an exporter's trouble must not cost a step its result
        if error_type:
            span.set_attribute("error.type", error_type)
            span.set_status(trace.StatusCode.ERROR)
        span.end()


def make_current(span: "Span | Trace") -> None:
    """For the rest of this `contextvars.Context`. Another process has only the span's headers."""
    with suppress(ImportError):  # a cluster's worker may lack the API
        from opentelemetry import context, trace

        context.attach(
            _context(span) if isinstance(span, dict) else trace.set_span_in_context(span)
        )


def headers(span: "Span") -> Trace:
    from opentelemetry import trace

    found: Trace = {}
    _propagator().inject(found, trace.set_span_in_context(span))
    return found


def _start(name: str, kind: str, parent: Trace, link: Trace | None = None, **about: Any) -> "Span":
    from opentelemetry import trace

    linked = link and trace.get_current_span(_context(link)).get_span_context()
    links = [trace.Link(linked)] if linked and linked.is_valid else []
    attributes = {f"taskloom.{key}": value for key, value in about.items()}
    try:
        tracer = trace.get_tracer("taskloom")
        return tracer.start_span(name, _context(parent), trace.SpanKind[kind], attributes, links)
    except Exception:  # of the application's sampler or processor
        return trace.INVALID_SPAN


def _context(parent: Trace) -> Any:
    return _propagator().extract(parent)


def _propagator() -> Any:
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    return TraceContextTextMapPropagator()
