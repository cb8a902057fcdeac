"""Log lines. Nothing is printed unless the application has set up structlog or `logging`."""

import logging
import sys
from collections.abc import MutableMapping
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from structlog.stdlib import BoundLogger

logger = logging.getLogger("taskloom")
logger.addHandler(logging.NullHandler())

_TAKEN = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime"}


def is_heard(level: int) -> bool:
    """Cheap enough to ask for every step."""
    return logger.isEnabledFor(level) or _structlog_is_set_up()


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
                _to_record,
            ],
            wrapper_class=structlog.stdlib.BoundLogger,
        )
    return cast("BoundLogger", bound.bind(**fields))


def _structlog_is_set_up() -> bool:
    is_configured = getattr(sys.modules.get("structlog"), "is_configured", None)
    return bool(is_configured and is_configured())


def _to_record(_logger: object, _method: str, fields: MutableMapping[str, Any]) -> dict[str, Any]:
    """The fields go in the text, for a plain formatter, and on the record, for any other."""
    event, exc_info = fields.pop("event", ""), fields.pop("exc_info", None)
    text = " ".join([str(event), *(f"{name}={value!r}" for name, value in fields.items())])
    extra = {name: value for name, value in fields.items() if name not in _TAKEN}
    return {"msg": text, "extra": extra, "exc_info": exc_info}
