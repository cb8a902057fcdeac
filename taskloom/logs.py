"""Log lines. Nothing is printed unless the application has set up structlog or `logging`."""

import logging
import sys
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, cast

if TYPE_CHECKING:
    from structlog.stdlib import BoundLogger

Line: TypeAlias = tuple[int, str, dict[str, object]]  # level, event, and fields of plain types
Relay: TypeAlias = Callable[[Line], object]  # takes a line from a worker to the runtime's process

logger = logging.getLogger("taskloom")
logger.addHandler(logging.NullHandler())

_TAKEN = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime"}


def write(level: int, event: str, labels: Mapping[str, object], /, **fields: object) -> None:
    """Cheap if nobody listens. A handler that raises must not cost a step its result."""
    if logger.isEnabledFor(level) or _structlog_is_set_up():
        with suppress(Exception):
            method = logging.getLevelName(level).lower()
            getattr(bound_logger(**labels), method)(event, **fields)


def write_relayed(line: Line) -> None:
    write(*line)


def bind_to_context(labels: Mapping[str, object]) -> None:
    """So that the application's own structlog loggers carry them too."""
    if _structlog_is_set_up():
        sys.modules["structlog"].contextvars.bind_contextvars(**labels)


def bound_logger(**fields: object) -> "BoundLogger":
    import structlog  # slow to import, and many programs never log

    if structlog.is_configured():
        bound = structlog.get_logger("taskloom")
    else:
        bound = structlog.wrap_logger(
            logger,
            processors=[
                structlog.stdlib.filter_by_level,
                structlog.contextvars.merge_contextvars,
                structlog.stdlib.PositionalArgumentsFormatter(),
                _to_record,
            ],
            wrapper_class=structlog.stdlib.BoundLogger,
        )
    return cast("BoundLogger", bound.bind(**fields))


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


def _structlog_is_set_up() -> bool:
    is_configured = getattr(sys.modules.get("structlog"), "is_configured", None)
    return bool(is_configured and is_configured())


def _to_record(_logger: object, _method: str, fields: MutableMapping[str, Any]) -> dict[str, Any]:
    """The fields go in the text, for a plain formatter, and on the record, for any other."""
    event, exc_info = fields.pop("event", ""), fields.pop("exc_info", None)
    text = " ".join([str(event), *(f"{name}={value!r}" for name, value in fields.items())])
    extra = {name: value for name, value in fields.items() if name not in _TAKEN}
    return {"msg": text, "extra": extra, "exc_info": exc_info}
