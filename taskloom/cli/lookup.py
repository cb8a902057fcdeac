"""What commands look up in the log before they do their work."""

from contextlib import suppress
from pathlib import Path

from taskloom.client import Client
from taskloom.events.errors import NotFound
from taskloom.events.storage import files
from taskloom.events.storage.log import Log
from taskloom.projections.views.execution_history import HistoryRow


def whole_id(client: Client, fragment: str) -> str:
    """A run whose start still waits in the inbox is known only by its whole id."""
    try:
        return client.views.complete(fragment)
    except NotFound:
        with suppress(NotFound):
            return client.get(fragment).id
        raise


def entry_of(client: Client, id: str) -> HistoryRow | None:
    """None while the run's start waits in the inbox."""
    entry = client.views.find(id)
    if entry is None:
        client.get(id)  # raises, unless it does
    return entry


def last_seq(db: Path) -> int:
    """Where a bar that follows a replay is full."""
    with files.reading(files.locate(db)) as connection:
        return Log(connection).last_seq()
