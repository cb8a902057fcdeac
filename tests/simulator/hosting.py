"""Plays the dispatcher's part and the runtime's for one seed.

It opens and closes processes, gives the engine its inputs and its time, and has each turn judged.
"""

import sqlite3
from collections import Counter

from taskloom.actors.system import limiter
from taskloom.actors.system.commands import (
    Drain,
    Prune,
    Register,
    Reopen,
    RequestRounds,
    SetLimit,
    StartRun,
    Suspend,
    TakeOver,
)
from taskloom.actors.system.engine import Engine
from taskloom.actors.system.turn import JobEnded, Request
from taskloom.events.ids import Ids
from taskloom.events.instants import SECOND
from taskloom.events.storage.log import receipt_address
from taskloom.projections.store import SqliteStore
from tests.simulator.caller import Caller, carry_out
from tests.simulator.comparison import Comparison
from tests.simulator.deployment import Deployment
from tests.simulator.disk import Crash
from tests.simulator.history import History
from tests.simulator.inspection import Inspection
from tests.simulator.panel import Panel
from tests.simulator.script import Script
from tests.simulator.violation import Violation, require
from tests.simulator.workers import Workers

_MOST_TURNS = 5_000  # no seed comes near it
_MOST_EMPTY_TURNS = 10


class Hosting:
    def __init__(self, seed, random, disk, trace):
        self._random, self._disk, self._trace = random, disk, trace
        self._deployment = Deployment(random)
        self._tasks = self._deployment.tasks
        self._script = Script(seed, failure_rate=random.choice([0.03, 0.15, 0.3, 0.3]))
        self._history = History(disk, trace)
        self._comparison = Comparison(self._script, self._deployment.versions)
        self._inspection = Inspection(disk, self._history, self._comparison)
        keeps = random.random() < (0.3 if self._deployment.is_for_polling else 0.03)
        self._keep = random.choice([2, 30, 200]) * SECOND if keeps else None
        self._panel = Panel(self._history, disk, self._running_nodes, self._keep)
        self._starts, self._sharing = self._panel.starts, self._panel.sharing
        self._caller = Caller(random, self._history, list(self._tasks), prunes=keeps)
        self._now = self._deployment.clock_change - random.choice([25, 70, 2_000, 5_000]) * SECOND
        self._start = self._now
        self._engine = self._workers = None  # while no process is up
        self._queue = []  # the dispatcher's inputs
        self._inbox = {}  # by id: the requests that no process has answered
        self._answered = {}  # by id: those that may yet be delivered again, with their answers
        self._fault_rate = self._empty_turns = self._turned_at = 0
        self._tally = Counter()

    # The dispatcher's part

    def _work(self):
        """Takes a turn if there is anything to do, and says whether there was."""
        timers = self._random.choice([1, 100])
        inputs, self._queue = self._queue, []
        if not inputs and not self._engine.has_work(self._now, timers):
            self._inspection.check_idle(self._workers, self._now)
            self._panel.check_idle(self._workers, self._now)
            return False
        seq = self._history.seq
        if self._turn(inputs, timers):
            self._inspection.check_workers(self._workers)
            self._inspection.check_refused_signals()
            self._sharing.capacity.check_calls(self._workers)
            has_moved = (
                inputs or self._history.seq > seq or (self._keep and self._now != self._turned_at)
            )
            self._turned_at, waits = self._now, self._engine.load_waits
            if has_moved:
                self._empty_turns = 0
            elif not (waits.timers_held or waits.next_in_line):
                self._empty_turns += 1
            if self._empty_turns >= _MOST_EMPTY_TURNS:
                self._check_looks()
            if self._random.random() < 0.15:
                self._inspection.check_waiting_on()
        return True

    def _check_looks(self):
        """Moving a line to another gate records nothing, and a seed may allow one look a turn.

        Nor does a batch that reads the one that it restarts, which may be one event a turn.
        """
        (lines,) = self._disk.reader.execute("SELECT count(*) FROM lines").fetchone()
        most = _MOST_EMPTY_TURNS + 2 * lines // limiter._LOOKS_A_TURN
        is_queueing = any(getattr(a.opened, "more", False) for a in self._history.open.values())
        if is_queueing:
            most += 3 * self._history.seq
        require(self._empty_turns < most, "the engine never spins", self._now)

    def _turn(self, inputs, timers=100):
        """Whether it was committed and the process lives."""
        self._tally["turns"] += 1
        if self._tally["turns"] > _MOST_TURNS:
            raise Violation(f"the engine never spins: {_MOST_TURNS} turns, and runs are open")
        self._trace(f"turn at {(self._now - self._start) / SECOND}", *map(_brief, inputs))
        self._arm_fault()
        for each in inputs:
            if isinstance(each, Request) and not each.was_postponed:
                each.came_at = self._now
        self._panel.begin_turn([each.command for each in inputs if isinstance(each, Request)])
        self._history.commands.clear()
        self._disk.writer.deleted.clear()
        seq, running = self._history.seq, len(self._workers.running)
        try:
            turn = self._engine.turn(inputs, self._now, timers)
        except Crash:
            self._die()
            if self._disk.writer.commits_first:
                self._check_pruning()
            return False
        except sqlite3.OperationalError as error:
            if error.args != ("simulated",):
                raise
            self._note("failed commits")
            self._sharing.places.forget()
            self._history.catch_up()
            unchanged = (seq, running) == (self._history.seq, len(self._workers.running))
            require(unchanged, "a failed commit does nothing", seq)
            self._queue = [each for each in inputs if isinstance(each, JobEnded) or each.id]
            return False
        self._history.catch_up()
        self._workers.abandoned.update(turn.abandoned)
        for job in turn.started:
            self._workers.start(job)
        self._inspection.after_commit(turn.endings)
        self._tally["commands postponed"] += len(turn.postponed)
        self._queue = [*turn.postponed, *self._queue, *turn.unfinished]
        for request, answer in turn.answers:
            self._take_answer(request, answer, seq)
        self._sharing.capacity.check_settings()
        self._check_pruning()
        return True

    def _carry_out(self, host, command):
        self._history.commands[host.seq + 1] = command
        if not isinstance(command, Prune):
            return carry_out(host, command)
        host.store.log.flush()
        host.store._projections.flush()
        changes = self._disk.writer.total_changes
        answer = carry_out(host, command)
        has_written = self._disk.writer.total_changes > changes
        self._panel.pruning.note_slice(command, not isinstance(answer, Prune), has_written)
        return answer

    def _check_pruning(self):
        """Only the seeds with a `keep` pay for a replay after each slice."""
        if self._panel.pruning.after_commit(self._now) and self._keep:
            self._inspection.check_replay()
            self._tally["slices replayed"] += 1

    def _take_answer(self, request, answer, seq):
        """`seq` is that of the last event before the turn."""
        self._trace("  answer", repr(answer))
        if request.id in self._answered:
            first = self._answered[request.id][1]
            require(repr(answer) == repr(first), "redelivery changes nothing", request, first)
            return
        self._caller.judge(command := request.command, answer, seq)
        if request.id and self._history.receipts[receipt_address(request.id)] <= seq:
            pass  # a process that died has carried it out
        elif isinstance(command, SetLimit):
            self._sharing.capacity.answered(command)
        elif isinstance(command, StartRun) and not command.binds_key and isinstance(answer, str):
            self._starts.answered(command, answer)
        elif isinstance(command, RequestRounds):
            self._panel.rounds.answered(command, answer)
        if request.id:
            self._answered[request.id] = self._inbox.pop(request.id), answer

    def _next_timer(self):
        """Other than that of the next sweep, which is never far off."""
        return self._engine.host.store.next_due() if self._keep else self._engine.next_due

    def _arm_fault(self):
        random = self._random
        if random.random() < self._fault_rate:
            fault = random.choice([Crash(), Crash(), sqlite3.OperationalError("simulated")])
            commits_first = isinstance(fault, Crash) and random.random() < 0.5
            self._disk.writer.arm(fault, random.randrange(12), commits_first=commits_first)

    # The runtime's part

    def _open(self, missing=()):
        self._note("openings", missing)
        self._sharing.places.forget()
        capacities = {"thread": self._random.choice([1, 2, 3, 8]), "process": 1}
        self._workers = Workers(self._history, self._script, self._panel, capacities, missing)
        ids = Ids(self._random.getrandbits(59))
        self._engine = Engine(SqliteStore(self._disk.writer), self._workers, ids, self._keep)
        backlog = list(self._inbox.values())
        reopening = [Request(TakeOver(list(self._tasks)), None), Request(Reopen(), None)]
        turns = [Request(Register(self._deployment.plans), None)], backlog, reopening
        if not all(map(self._serve, turns)):
            self._end_process()

    def _serve(self, requests):
        """Whether turns were committed until none of them was postponed."""
        while requests:
            if not self._turn(requests):
                return False
            requests = [each for each in self._queue if each.was_postponed and each.id]
            self._queue = [each for each in self._queue if each not in requests]
        return True

    def _close(self):
        if self._engine:
            self._note("closings")
            self._turn_with(Drain())
            self._finish_job()
            self._turn_with(Suspend())
            self._end_process()

    def _turn_with(self, command):
        if self._engine:
            inputs, self._queue = self._queue, []
            self._turn([*inputs, Request(command, None)])

    def _die(self):
        if self._engine:
            self._note("crashes")
            self._end_process()
            self._history.catch_up()
            self._inspection.after_commit(endings=None)

    def _running_nodes(self):
        return self._workers.nodes() if self._workers else ()

    def _end_process(self):
        self._engine, self._workers, self._queue = None, None, []

    def _register(self):
        """Code that was missing is back. A caller whose commit fails asks again."""
        if self._engine:
            self._workers.missing = ()
            self._queue.append(Request(Register(self._deployment.plans), None))

    def _note(self, happening, *details):
        self._tally[happening] += 1
        self._trace(happening, *details)


def _brief(input):
    if isinstance(input, JobEnded):
        return input.job.address.actor, input.message
    return "Register" if isinstance(input.command, Register) else (input.command, input.id)
