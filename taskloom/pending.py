"""What has been asked of a run from outside, and which signals it can still be sent."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache, partial

from msgspec import Struct

from taskloom.actors.system import declared, signalling
from taskloom.actors.system.command_handlers import newest_plan, plans_of, resolve
from taskloom.actors.system.commands import RestartRun, SendSignal, StartRun
from taskloom.actors.system.loading import creation_of, load, load_run
from taskloom.actors.system.signalling import SignalForm
from taskloom.actors.walk.takers import Takers
from taskloom.actors.walk.walker import Walker
from taskloom.events.errors import DamagedEvent, NotFound
from taskloom.events.instants import to_datetime
from taskloom.events.plans import Plan
from taskloom.process.inbox import QueuedCommand
from taskloom.projections.lookups import Lookups
from taskloom.projections.views.large_plans import SharingLog
from taskloom.projections.views.standing import Standing, names_held

_MOST_SETTLED = 50


class CommandRow(Struct, frozen=True):
    id: str
    run_id: str  # empty if it is for no run
    task: str
    words: str
    sent_at: datetime
    state: str  # "waiting", "applied", "no effect" or "refused"
    reason: str | None  # why it was refused


class StoredStart(Struct, frozen=True):
    """The run that a start or restart in the inbox asks for."""

    id: str
    task: str
    release: str
    principal: str | None
    key: str | None
    priority: int
    labels: dict[str, str]
    restart_of: str | None
    is_trial: bool
    polls: bool
    sent_at: datetime


class Pending:
    """`queued` is read before the connection's snapshot begins, since commands move to the log."""

    def __init__(self, queued: list[QueuedCommand], connection: sqlite3.Connection) -> None:
        self._log, self._lookups = SharingLog(connection), Lookups(connection)
        self._queued = [each for each in queued if self._log.receipt(each.id) is None]
        self._starts = {start.run_id: start for each in self._queued for start in each.starts()}

    def commands(self, run_id: str | None) -> list[CommandRow]:
        waiting = list(self._waiting())
        if run_id is None:
            return waiting
        ids, task = {run_id, self._run_of(run_id)}, self._task_of(run_id)
        settled = (
            CommandRow(id, run_id, task, words, to_datetime(at), state, reason or None)
            for each in ids
            for id, words, at, state, reason in self._lookups.commands(each, _MOST_SETTLED)
        )
        own = (row for row in waiting if row.run_id in ids or row.id in ids)
        return sorted([*settled, *own], key=lambda row: row.sent_at)

    def starts(self) -> Iterator[StoredStart]:
        for queued in self._queued:
            for start in queued.starts():
                with suppress(NotFound, DamagedEvent):  # the runtime will refuse it
                    yield self._stored(start, queued)

    def plans(self, run_id: str) -> list[Plan]:
        """Those that it may walk, also while its start or restart is in the inbox."""
        log, lookups, start = self._log, self._lookups, self._starts.get(run_id)
        if entry := lookups.entry(resolve(log, run_id)):
            return plans_of(log, entry, lookups.plan_of)
        if isinstance(start, RestartRun):
            old = lookups.run(resolve(log, start.old_id))
            digests = [old.plan, lookups.plan_of(old.task)]
        else:
            digests = [lookups.plan_of(start.task)] if start else []
        return [log.plan(digest) for digest in digests if digest]

    def signals(self, run_id: str) -> list[SignalForm]:
        """It loads the run, which may be large, only to count the waits for one that has come."""
        entry, known = self._lookups.entry(resolve(self._log, run_id)), self.plans(run_id)
        names = dict.fromkeys(name for plan in known for name in plan.signals())
        if not names or (entry and (entry.ended_at is not None or entry.faulty)):
            return []
        awaited = {name for name in names if entry and self._lookups.awaits_signal(entry.id, name)}
        left = set(names)
        if entry and entry.started_at is not None and awaited != left:
            standing = Standing(self._log, entry.id, creation_of(self._log, entry.id))
            left = set(standing.names_left(known[0].nodes))
        held = cache(lambda: names_held(self._log.connection, entry.id) if entry else set())
        run = cache(lambda: load_run(self._log, entry.id) if entry else None)

        def is_answered(name: str) -> bool:
            if any(True in plan.first_waits.get(name, ()) for plan in known):
                return False  # it may come again, with another match
            ahead = self._on_their_way(run_id, name, "")
            has_come = ahead > 0 or (name not in awaited and name in held())
            return has_come and not signalling.can_take(run(), known, Takers(name, "", ahead + 1))

        wanted = (name for name in names if name in left and not is_answered(name))
        return [self._form(name, known, name in awaited) for name in wanted]

    def check_can_take(self, signal: SendSignal) -> None:
        """It counts those that wait in the inbox, so a second answer is refused at once."""
        loaded: dict[str, Walker] = {}

        def find(id: str) -> Walker:
            return loaded.get(id) or loaded.setdefault(id, load(self._log, id, find))

        if signal.key and any(signal.key == each.key for each in self._signals(signal.run_id)):
            return
        entry = self._lookups.entry(resolve(self._log, signal.run_id))
        run = load_run(self._log, entry.id) if entry else None
        loaded.update({run.id: run} if run else {})
        ahead = self._on_their_way(signal.run_id, signal.name, signal.match)
        signalling.check_can_take(signal, run, self.plans(signal.run_id), find, ahead)

    def _stored(self, start: StartRun | RestartRun, queued: QueuedCommand) -> StoredStart:
        old_id = resolve(self._log, start.old_id) if isinstance(start, RestartRun) else None
        asked = start if isinstance(start, StartRun) else creation_of(self._log, str(old_id))
        known, sent = self.plans(start.run_id), queued.sent()
        if not (known and sent):
            raise NotFound(f"no task called {asked.task!r} is registered")
        return StoredStart(
            id=start.run_id,
            task=asked.task,
            release=known[0].release,
            principal=asked.principal.name if asked.principal else None,
            key=asked.key,
            priority=asked.priority,
            labels=asked.labels,
            restart_of=old_id,
            is_trial=asked.mode == "design",
            polls=known[0].polling is not None,
            sent_at=to_datetime(sent.at),
        )

    def _form(self, name: str, known: list[Plan], is_awaited: bool) -> SignalForm:
        needs_match = all(False not in plan.first_waits.get(name, ()) for plan in known)
        if takes := declared.signal_schema(name, known):
            is_yes_no = [each.kind for each in takes] == ["bool"]
        else:
            newest = partial(newest_plan, self._log, self._lookups.plan_of)
            is_yes_no = signalling.is_read_whole(name, known, newest)
        return SignalForm(name, is_yes_no, takes, needs_match, is_awaited)

    def _signals(self, run_id: str) -> Iterator[SendSignal]:
        sent = (each.command for each in self._queued)
        return (each for each in sent if isinstance(each, SendSignal) and each.run_id == run_id)

    def _on_their_way(self, run_id: str, name: str, match: str) -> int:
        """A class in `takes=` may yet refuse them, so such are not counted."""
        if any(each.name for each in declared.signal_schema(name, self.plans(run_id))):
            return 0
        same = (each for each in self._signals(run_id) if (each.name, each.match) == (name, match))
        return len({each.key or id(each) for each in same})

    def _waiting(self) -> Iterator[CommandRow]:
        for queued in {each.id: each for each in self._queued}.values():
            if sent := queued.sent():
                run_id = self._run_of(sent.run_id)
                about = run_id, self._task_of(run_id), sent.words, to_datetime(sent.at)
                yield CommandRow(queued.id, *about, "waiting", None)

    def _run_of(self, id: str) -> str:
        entry = id and self._lookups.entry(resolve(self._log, id))
        return entry.run_id if entry else id

    def _task_of(self, run_id: str) -> str:
        if isinstance(start := self._starts.get(run_id), RestartRun):
            return self._task_of(start.old_id)
        entry = self._lookups.entry(resolve(self._log, run_id))
        return entry.task if entry else start.task if start else ""
