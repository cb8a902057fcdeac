"""All that one page reads, as of one moment."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from starlette.requests import Request

from taskloom.events import plan_queries, plans
from taskloom.events.errors import DamagedEvent, NotFound
from taskloom.events.events import NodeStarted, RunCreated
from taskloom.events.instants import to_datetime
from taskloom.events.storage.log import Log, decode_event
from taskloom.process.ownership import is_owned
from taskloom.projections.lookups import Lookups
from taskloom.projections.projector import reading_views
from taskloom.projections.replay.index import EventPreview
from taskloom.projections.replay.rewinding import rewind
from taskloom.projections.tables.lifecycles import Lifecycle
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.execution_summary import SummaryRow
from taskloom.projections.views.large_plans import SharingLog
from taskloom.projections.views.polling_history import PollingRow
from taskloom.projections.views.queries import Views
from taskloom.web.formats import preview

_LARGEST_READ = 2_000  # bytes of a run's first event


@dataclass(frozen=True)
class Snapshot:
    log: Log
    tables: sqlite3.Connection  # under the views: the log's own, or a replay's
    views: Views
    now: datetime
    present: Views  # in a replay, the views as they are today

    @property
    def is_replay(self) -> bool:
        return self.views is not self.present

    def inputs_of(self, rows: Iterable[HistoryRow | SummaryRow | PollingRow]) -> dict[str, str]:
        """In short, for the runs that have no key by which to tell them apart."""
        runs = map(Lookups(self.tables).entry, {row.run_id for row in rows if row.key is None})
        return {run.id: self._inputs(run) for run in runs if run}

    def lifecycle(self, id: str) -> Lifecycle:
        if row := Lookups(self.tables).entry(id):
            return row
        raise NotFound(f"there is no run, round, loop or batch {id!r:.60}")

    def node_of(self, nested: Lifecycle) -> plans.Repeat:
        """The node of the plan that a loop or batch stands for."""
        parent = self.lifecycle(str(nested.parent_id))
        nodes = self.log.plan(parent.plan).nodes if parent.plan else self.node_of(parent).body
        node = plan_queries.node_at(nodes, self._path_of(nested))
        assert isinstance(node, plans.Repeat)
        return node

    def _inputs(self, run: Lifecycle) -> str:
        data, size = self.log.preview(run.seq, _LARGEST_READ)
        with suppress(DamagedEvent):
            event = size <= _LARGEST_READ and decode_event(run.seq, RunCreated.type, data.encode())
            if isinstance(event, RunCreated):
                return ", ".join(f"{name}={preview(v)}" for name, v in event.inputs.items())
        return ""

    def _path_of(self, nested: Lifecycle) -> str:
        """From its parent's event just before: a batch's own first event holds all its items."""
        log = Log(self.log.connection, nested.seq)
        for seq in log.seqs(str(nested.parent_id), type=NodeStarted.type, newest_first=True):
            ((_, _, _, type, data),) = log.rows_at([seq])
            event = decode_event(seq, type, data)
            if isinstance(event, NodeStarted) and event.actor == nested.id:
                return event.path
        raise NotFound(f"the log has lost the node that started {nested.id}")


@contextmanager
def current(request: Request) -> Iterator[Snapshot]:
    path = request.app.state.client.path
    with reading_views(path) as connection:
        views = Views(lambda: nullcontext(connection), partial(is_owned, path))
        log = SharingLog(connection)
        # A log that was written on a virtual clock may be ahead of this one.
        now = max(datetime.now(UTC), to_datetime(log.heading(log.last_seq())[0]))
        yield Snapshot(log, connection, views, now, present=views)


@contextmanager
def rewound(live: Snapshot, run_id: str, to: EventPreview) -> Iterator[Snapshot]:
    log = SharingLog(live.log.connection, to.seq)
    with closing(rewind(log, run_id, excerpt=True)[0]) as scratch:
        views = Views(lambda: nullcontext(scratch), lambda: True)
        yield Snapshot(log, scratch, views, to.at, present=live.views)
