"""Log lines go to structlog if the application has configured it, and else to `logging`."""

import logging
import sys
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from structlog.stdlib import BoundLogger

logger = logging.getLogger("taskloom")
logger.addHandler(logging.NullHandler())

_TAKEN = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime"}


def is_heard(level: int) -> bool:
    return logger.isEnabledFor(level) or ("structlog" in sys.modules and structlog_is_set_up())


def write(level: int, event: str, labels: Mapping[str, object], /, **fields: object) -> None:
    """Cheap if nobody listens. A handler that raises must not cost a step its result."""
    if is_heard(level):
        with suppress(Exception):
            method = logging.getLevelName(level).lower()
            if "structlog" in sys.modules:
                getattr(bound_logger(**labels), method)(event, **fields)
            else:  # importing it would keep a step's end from the log for a tenth of a second
                logger.log(level, **_to_record(None, method, {**labels, **fields, "event": event}))


def alert(event: str, cause: BaseException | None = None, /, **fields: object) -> None:
    """An error that stops work. If no logging is set up, it is one line on standard error."""
    if structlog_is_set_up() or _has_handler(logger):
        write(logging.ERROR, event, fields, **({"exc_info": cause} if cause else {}))
    elif logger.isEnabledFor(logging.ERROR):
        with suppress(Exception):  # standard error may be closed, or on the disk that is full
            sys.stderr.write(f"taskloom: {_text(event, fields)}\n")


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


def structlog_is_set_up() -> bool:
    is_configured = getattr(sys.modules.get("structlog"), "is_configured", None)
    return bool(is_configured and is_configured())


def _to_record(_logger: object, _method: str, fields: MutableMapping[str, Any]) -> dict[str, Any]:
    """The fields go in the text, for a plain formatter, and on the record, for any other."""
    event, exc_info = fields.pop("event", ""), fields.pop("exc_info", None)
    extra = {name: value for name, value in fields.items() if name not in _TAKEN}
    return {"msg": _text(event, fields), "extra": extra, "exc_info": exc_info}


def _text(event: object, fields: Mapping[str, object]) -> str:
    return " ".join([str(event), *(f"{name}={value!r}" for name, value in fields.items())])


def _has_handler(source: logging.Logger) -> bool:
    if any(not isinstance(handler, logging.NullHandler) for handler in source.handlers):
        return True
    return bool(source.propagate and source.parent and _has_handler(source.parent))
