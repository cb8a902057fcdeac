"""Steps' log lines: their labels, and their way here from another process."""

import logging
import sys
from collections.abc import Callable, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, cast

from taskloom.events.reporting import logger, structlog_is_set_up, write

if TYPE_CHECKING:
    from structlog.stdlib import BoundLogger

Line: TypeAlias = tuple[int, str, dict[str, object]]  # level, event, and fields of plain types
Relay: TypeAlias = Callable[[Line], object]  # takes a line from a worker to the runtime's process


def write_relayed(line: Line) -> None:
    write(*line)


def bind_to_context(labels: Mapping[str, object]) -> None:
    """So that the application's own structlog loggers carry them too."""
    if "structlog" in sys.modules and structlog_is_set_up():
        sys.modules["structlog"].contextvars.bind_contextvars(**labels)


def relaying_logger(relay: Relay, **fields: object) -> "BoundLogger":
    """For another process, where the application has set nothing up."""
    import structlog

    def send(_logger: object, method: str, line: MutableMapping[str, Any]) -> NoReturn:
        level = logging.getLevelNamesMapping().get(method.upper(), logging.ERROR)
        event = str(line.pop("event", ""))
        relay((level, event, {name: _plain(value) for name, value in line.items()}))
        raise structlog.DropEvent

    bound = structlog.wrap_logger(
        logger,
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.stdlib.PositionalArgumentsFormatter(),
            structlog.processors.format_exc_info,
            send,
        ],
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    return cast("BoundLogger", bound.bind(**fields))


def _plain(value: object) -> object:
    """What any transport can carry, and the runtime can read without the step's classes."""
    fits = type(value) in (str, float, bool, type(None)) or (
        type(value) is int and value.bit_length() < 64
    )
    return value if fits else repr(value)
