"""Finding runs by what commands name them with. It serves the owner and readers alike."""

import sqlite3
from collections.abc import Iterable
from functools import cached_property

from msgspec import json

from taskloom.events.errors import NotFound
from taskloom.events.events import SlotsKept
from taskloom.events.ids import signal_queue
from taskloom.events.instants import Instant
from taskloom.events.types import Kind
from taskloom.projections.buffers import Table
from taskloom.projections.projector import Projector
from taskloom.projections.tables.counts import TASK_PREFIX
from taskloom.projections.tables.lifecycles import Lifecycle, Lifecycles
from taskloom.projections.tables.subscribers import Subscribers
from taskloom.projections.tables.tasks import TaskRow, Tasks
from taskloom.projections.tables.waits import SOUND
from taskloom.projections.views.waiting_on import claimed

_OPEN = "status IN ('SCHEDULED', 'RUNNING', 'PAUSED', 'BLOCKED', 'POLLING')"
_LIMIT_NAMES = "SELECT name FROM limit_settings WHERE name != ''"

# Whether a timer or a step is pending in a run, in what it waits for, or in the holders of a limit
_MOVING = f"""WITH RECURSIVE involved (actor) AS (
    SELECT ? UNION
    SELECT coalesce(s.actor, w.child) FROM involved JOIN waits w USING (actor)
    LEFT JOIN json_each(iif(w.wait = 'limit', w.limits, '[]')) claim
    LEFT JOIN slots s ON {claimed("s")}
) SELECT 1 FROM involved LEFT JOIN waits USING (actor) LEFT JOIN lines ON lines.id = waits.detail
WHERE actor GLOB '{SlotsKept.PREFIX}*' OR {SOUND} AND (
    waits.due IS NOT NULL OR wait IN ('step', 'worker', 'attempt')
    OR EXISTS (SELECT 1 FROM lines first WHERE first.gate = lines.gate AND first.due IS NOT NULL)
) LIMIT 1"""


class Lookups:
    def __init__(
        self, connection: sqlite3.Connection, projections: Projector | None = None
    ) -> None:
        """The owner gives its `projections`, to see what it has not yet written out."""
        self._connection = connection
        self._own = projections

    @cached_property
    def _lifecycles(self) -> Table[str, Lifecycle]:
        return (self._own.lifecycles if self._own else Lifecycles(self._connection)).table

    @cached_property
    def _tasks(self) -> Table[str, TaskRow]:
        return (self._own.tasks if self._own else Tasks(self._connection)).table

    def plan_of(self, task: str) -> str | None:
        row = self._tasks.get(task)
        return row.plan if row else None

    def entry(self, id: str) -> Lifecycle | None:
        return self._lifecycles.get(id)

    def run(self, run_id: str) -> Lifecycle:
        entry = self.entry(run_id)
        if entry is None:
            raise NotFound(f"there is no run {run_id!r}")
        if entry.kind != Kind.TASK_RUN:
            raise NotFound(f"{run_id} is not a run, but a part of the run {entry.run_id}")
        return entry

    def status_of(self, run_id: str) -> str | None:
        """For a reader. None unless that is the id of a run."""
        select = "SELECT status FROM lifecycles WHERE id = ? AND kind = 'task_run'"
        row = self._connection.execute(select, (run_id,)).fetchone()
        return str(row[0]) if row else None

    def open_among(self, ids: Iterable[str]) -> set[str]:
        """For a reader. One row comes back, since each would cost a switch of threads."""
        select = """SELECT json_group_array(l.id) FROM json_each(?) CROSS JOIN lifecycles l
            ON l.id = value AND ended_at IS NULL"""
        (found,) = self._connection.execute(select, [json.encode([*ids]).decode()]).fetchone()
        return json.decode(found, type=set[str])

    def keyed(self, task: str, key: str) -> str | None:
        return self._newest("task = ? AND key = ?", task, key)

    def open_under(self, task: str, key: str) -> list[Lifecycle]:
        """The open runs under a key, newest first."""
        condition = "task = ? AND key = ? AND ended_at IS NULL ORDER BY seq DESC"
        return self._lifecycles.where(condition, task, key)

    def limit_names(self) -> list[str]:
        return [name for (name,) in self._connection.execute(_LIMIT_NAMES)]

    def polling(self, task: str, fingerprint: str) -> list[str]:
        return self._oldest_first("task = ? AND fingerprint = ?", task, fingerprint)[::-1]

    def place_of(self, subscriber: str) -> int | None:
        own = self._own.subscribers if self._own else Subscribers(self._connection)
        row = own.table.get(subscriber)
        return row.heard if row else None

    def unheard(self, place: int, limit: int) -> list[tuple[int, str]]:
        """The seq and actor of the ends after a subscriber's place."""
        select = "SELECT seq, actor FROM unheard WHERE seq > ? ORDER BY seq LIMIT +?"
        return self._connection.execute(select, [place, limit]).fetchall()

    def commands(self, run_id: str, limit: int) -> list[tuple[str, str, Instant, str, str]]:
        """The latest: their id, words, time of sending, state and reason."""
        select = """SELECT substr(actor, instr(actor, ':') + 1), words, sent_at, state, reason
            FROM commands WHERE run_id = ? ORDER BY sent_at DESC LIMIT +?"""
        return self._connection.execute(select, [run_id, limit]).fetchall()

    def awaits_signal(self, run_id: str, name: str) -> bool:
        """With any match."""
        select = """SELECT 1 FROM waits WHERE wait = 'signal' AND name = ?2
            AND detail >= ?1 AND detail < ?1 || char(1114111) LIMIT 1"""
        return any(self._connection.execute(select, [signal_queue(run_id, name, ""), name]))

    def successor(self, run_id: str) -> str | None:
        return self._newest("restart_of = ?", run_id)

    def open_runs(self, task: str) -> list[str]:
        """Those of a task that were started from outside, oldest first."""
        return self._oldest_first(f"listing IN ('root', 'trial') AND task = ? AND {_OPEN}", task)

    def open_pollers(self, task: str) -> list[str]:
        """The open runs of a polling task, oldest first."""
        return self._oldest_first("task = ? AND fingerprint IS NOT NULL", task)

    def has_open_runs(self, task: str) -> bool:
        """The counts tell of all that have begun, and a run that has yet to begin is listed."""
        begun = "SELECT 1 FROM counts WHERE id = ? AND executed > succeeded + failed + aborted"
        if any(self._connection.execute(begun, [TASK_PREFIX + task])):
            return True
        listed = f"listing IN ('root', 'trial', 'child', 'inner') AND task = ? AND {_OPEN} LIMIT 1"
        return bool(self._lifecycles.where(listed, task))

    def loops_and_batches(self, run_id: str, limit: int = -1) -> list[str]:
        rows = self._connection.execute(
            """SELECT id FROM lifecycles WHERE run_id = ? AND run_id != id
            AND kind IN ('subtask_loop', 'polling_loop', 'run_tasks') LIMIT +?""",
            [run_id, limit],
        )
        return [id for (id,) in rows]

    def task_names(self) -> list[str]:
        return [row.task for row in self._tasks.where("true")]

    def time_can_end(self, run_id: str) -> bool:
        """False if the run polls, or all that it waits on needs a signal, code or an operator."""
        run = self.run(run_id)
        if run.phase == "POLLING" and not run.stopping:
            return False
        moving = self._connection.execute(_MOVING, [run_id])
        return run.ended_at is not None or moving.fetchone() is not None

    def _oldest_first(self, condition: str, *parameters: object) -> list[str]:
        return [row.id for row in self._lifecycles.where(f"{condition} ORDER BY seq", *parameters)]

    def _newest(self, condition: str, *parameters: object) -> str | None:
        rows = self._lifecycles.where(f"{condition} ORDER BY seq DESC LIMIT 1", *parameters)
        return rows[0].id if rows else None
