"""A step's log lines: as plain data for the log, and on their way to the application's logging."""

import logging
import sys
import threading
from collections.abc import Callable, Mapping, MutableMapping
from datetime import datetime
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, cast

from taskloom.events import reporting
from taskloom.events.instants import to_instant
from taskloom.events.storage.notes import Line, Progress
from taskloom.events.types import MAX_MESSAGE, MAX_NAME, MAX_TRACEBACK, storable_text

if TYPE_CHECKING:
    from structlog.stdlib import BoundLogger

_MOST_FIELDS = 100
_MOST_DEPTH = 4
_LEVELS = {"exception": "error", "warn": "warning", "fatal": "critical"}


class Numbered(NamedTuple):
    number: int  # in its attempt
    line: Line


Note: TypeAlias = Numbered | Progress
Record: TypeAlias = Callable[[Note], object]


def bind_to_context(labels: Mapping[str, object]) -> None:
    """So that the application's own structlog loggers carry them too."""
    if reporting.structlog_is_set_up():
        sys.modules["structlog"].contextvars.bind_contextvars(**labels)


def step_logger(
    record: Record, now: Callable[[], datetime], labels: Mapping[str, object], *, here: bool
) -> "BoundLogger":
    """Gives each line to `record`, and if `here`, to the application's logging too."""
    import structlog  # slow to import, and many programs never log

    fill_in = structlog.stdlib.PositionalArgumentsFormatter()
    numbers, in_order = count(), threading.RLock()  # the step's own threads may log too

    def keep(level: str, message: str, fields: dict[str, object]) -> None:
        line = Line(to_instant(now(), "the time"), level, message, fields)
        with in_order:
            record(Numbered(next(numbers), line))

    def process(_logger: object, method: str, line: MutableMapping[str, Any]) -> Any:
        try:
            fill_in(None, method, line)
            text = str(line.get("event", ""))
        except Exception:  # logging must not fail a step
            given = [line.get("event", ""), *line.pop("positional_args", ())]
            text = line["event"] = " ".join(map(_shown, given))
        event, level = line.pop("event", ""), _LEVELS.get(method, method)
        fields = structlog.contextvars.merge_contextvars(None, method, dict(line))
        fields = structlog.processors.format_exc_info(None, method, fields)
        own = {name: value for name, value in fields.items() if not _is_label(name, value, labels)}
        keep(level, storable_text(text, MAX_MESSAGE), _plain_fields(own))
        if here and reporting.is_heard(logging.getLevelNamesMapping()[level.upper()]):
            return (event,), line
        raise structlog.DropEvent

    bound = structlog.wrap_logger(
        reporting.bound_logger() if here else reporting.logger,
        processors=[process],
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    return cast("BoundLogger", bound.bind(**labels))


def write_relayed(note: Note, labels: Mapping[str, object]) -> None:
    """To the application's logging, for a step in another process."""
    if isinstance(note, Numbered):
        _, level, message, fields = note.line
        reporting.write(
            logging.getLevelNamesMapping()[level.upper()], message, {**labels, **fields}
        )


def _is_label(name: str, value: object, labels: Mapping[str, object]) -> bool:
    return name in labels and type(value) is type(labels[name]) and value == labels[name]


def _plain_fields(fields: dict[str, object]) -> dict[str, object]:
    """What any transport can carry, and can be read without the step's classes. It is bounded."""
    plain: dict[str, object] = {}
    room = MAX_TRACEBACK
    for name, value in list(fields.items())[:_MOST_FIELDS]:
        text, most = value if isinstance(value, str) else _shown(value), max(room, MAX_NAME)
        if name != "exception":
            most, room = min(most, MAX_MESSAGE), room - min(len(text), MAX_MESSAGE)
        else:
            most = MAX_TRACEBACK
        kept = _plain(value, _MOST_DEPTH) if len(text) <= most else storable_text(text, most)
        plain[storable_text(name, MAX_NAME)] = kept
    return plain


def _plain(value: Any, depth: int) -> object:
    kind = type(value)
    if value is None or kind is bool or (kind in (int, float) and abs(value) < 2**63):
        return value
    if depth and kind in (list, tuple):
        return [_plain(member, depth - 1) for member in value]
    if depth and kind is dict and all(type(key) is str for key in value):
        return {str(_plain(key, 0)): _plain(member, depth - 1) for key, member in value.items()}
    return storable_text(
        str.__str__(value) if isinstance(value, str) else _shown(value), MAX_TRACEBACK
    )


def _shown(value: object) -> str:
    try:
        return repr(value)
    except Exception:  # logging must not fail a step
        return f"<{type(value).__name__}>"
