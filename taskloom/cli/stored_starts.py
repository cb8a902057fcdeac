"""Rows for the runs whose start still waits in the inbox, which no view has."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from taskloom.client import Client
from taskloom.events.instants import NEVER
from taskloom.events.types import Status
from taskloom.pending import StoredStart
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.execution_summary import SummaryRow
from taskloom.projections.views.paging import Page
from taskloom.projections.views.polling_history import PollingRow

_ROWS: dict[str, type[HistoryRow | SummaryRow | PollingRow]] = {
    "execution_history": HistoryRow,
    "execution_summary": SummaryRow,
    "polling_history": PollingRow,
}
_COUNTS = ("executed", "succeeded", "failed", "aborted", "total", "kept", "paused")
_COUNTS_OF_POLLERS = ("rounds", "missed", "triggers")


class ListWithStored:
    """A view's query. The stored starts come after all its rows, as their runs will."""

    def __init__(self, client: Client, view: str) -> None:
        self._view, self._query = view, getattr(client.views, view)
        with client._pending() as pending:
            self.starts = {start.id: start for start in pending.starts()}

    def __call__(self, *, limit: int | None, after: str | None, **filters: Any) -> list[Any]:
        """Newest first."""
        logged = self._query(limit=limit, after=after, **filters)
        begun = {row.run_id for row in logged}  # since the inbox was read
        ceiling = Page(after=after).cursor(2) or (NEVER, len(self.starts))
        stored = [
            self._row(start, f"{NEVER}.{number}")
            for number, start in enumerate(self.starts.values())
            if (NEVER, number) < ceiling and start.id not in begun and self._has(start, **filters)
        ]
        return [*stored[::-1], *logged][:limit]

    def _has(
        self,
        start: StoredStart,
        task: list[str] | None,
        status: Sequence[Status] | None,
        until: datetime | None,
        key: str | None = None,
        labels: Mapping[str, str] | None = None,
        parent: str | None = None,
        **_: object,
    ) -> bool:
        return (
            (start.polls if self._view == "polling_history" else not start.is_trial)
            and (task is None or start.task in task)
            and (status is None or Status.SCHEDULED in status)
            and (until is None or start.sent_at < until)
            and key in (None, start.key)
            and (labels or {}).items() <= start.labels.items()
            and parent is None
        )

    def _row(self, start: StoredStart, cursor: str) -> object:
        known: dict[str, Any] = {name: getattr(start, name) for name in start.__struct_fields__}
        known |= dict.fromkeys([*_COUNTS, *_COUNTS_OF_POLLERS], 0)
        known |= {"kind": "run", "run_id": start.id, "status": Status.SCHEDULED, "cursor": cursor}
        known |= {"stopping": False, "paused_by": []}
        row = _ROWS[self._view]
        fields: list[Any] = [known.get(name) for name in row.__struct_fields__]
        return row(*fields)
