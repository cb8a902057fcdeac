"""One seed: a storm of commands, completions, clock jumps and faults, and then a calm.

It plays the dispatcher's part and the runtime's: it opens and closes processes, and gives the
engine its inputs and its time.
"""

import sqlite3
from collections import Counter
from contextlib import ExitStack
from functools import partial
from random import Random
from unittest.mock import patch

from taskloom.actors.system import engine, host, limiter, scheduler
from taskloom.actors.system.commands import (
    Drain,
    Prune,
    Register,
    Reopen,
    SetLimit,
    StartRun,
    Suspend,
    TakeOver,
)
from taskloom.actors.system.engine import Engine, JobEnded, Request
from taskloom.events.ids import Ids
from taskloom.events.instants import SECOND
from taskloom.events.limits import Bounds
from taskloom.events.storage.log import receipt_address
from taskloom.projections import buffers
from taskloom.projections.pruning import slices
from taskloom.projections.store import SqliteStore
from tests.simulator.caller import Caller, carry_out
from tests.simulator.comparison import Comparison
from tests.simulator.deployment import Deployment
from tests.simulator.disk import Crash
from tests.simulator.history import History
from tests.simulator.inspection import Inspection
from tests.simulator.panel import Panel
from tests.simulator.script import Script
from tests.simulator.tasks import POLLER
from tests.simulator.violation import Violation, require
from tests.simulator.workers import Workers

_START = 1_900_000_000 * SECOND
_MOST_TURNS = 5_000  # no seed comes near it
_MOST_EMPTY_TURNS = 10
# Bounds that tasks this small would never reach. A seed lowers some, to go down those paths too.
_BOUNDS = (
    (host, "_EVENTS_A_TURN"),
    (engine, "TIMERS_A_TURN"),
    (scheduler, "_MOST_AT_ONCE"),
    (limiter, "_LOOKS_A_TURN"),
    (slices, "_RUNS_A_TURN"),
    (buffers, "_ROWS_IN_MEMORY"),
)


def simulate(seed, disk, trace=lambda *words: None):
    """Raises if a promise is broken. Gives counts of what happened."""
    random = Random(seed)
    disk.wipe()
    with ExitStack() as lowered:
        for module, name in _BOUNDS:
            if random.random() < 0.3:
                lowered.enter_context(patch.object(module, name, random.randint(1, 6)))
        return Simulation(seed, random, disk, trace).run()


class Simulation:
    def __init__(self, seed, random, disk, trace):
        self._random, self._disk, self._trace = random, disk, trace
        self._deployment = Deployment(random)
        self._tasks = self._deployment.tasks
        self._script = Script(seed, failure_rate=random.choice([0.03, 0.15, 0.3, 0.3]))
        self._history = History(disk.reader, trace)
        self._comparison = Comparison(self._script, self._deployment.versions)
        self._inspection = Inspection(disk, self._history, self._comparison)
        self._panel = Panel(self._history, disk.views, self._running_nodes)
        self._starts, self._sharing = self._panel.starts, self._panel.sharing
        self._caller = Caller(random, self._history, list(self._tasks))
        self._now = _START
        self._engine = self._workers = None  # while no process is up
        self._queue = []  # the dispatcher's inputs
        self._inbox = {}  # by id: the requests that no process has answered
        self._answered = {}  # by id: those that may yet be delivered again, with their answers
        self._fault_rate = self._empty_turns = 0
        self._tally = Counter()

    def run(self):
        with self._panel.probe.attached(), patch.object(engine, "carry_out", carry_out):
            self._storm()
            self._calm()
            self._repair()
        self._inspection.check_replay()
        judges = self._comparison, self._caller, *self._panel.judges
        tallies = (judge.tally for judge in judges if hasattr(judge, "tally"))
        return sum(tallies, self._tally + Counter(events=self._history.seq))

    def _storm(self):
        """Each seed leaves out some kinds of trouble, so that the others go deeper."""
        random, caller = self._random, self._caller
        commands = [caller.abort, caller.force, caller.stop, caller.pause, *[caller.restart] * 3]
        trouble = [partial(self._command, make) for make in commands]
        trouble += [self._prune, self._redeliver, self._deploy, self._close, self._die]
        trouble += [self._evict, self._evict, self._leap, self._set_back, self._kill_worker]
        trouble += [self._reach_timer] * 4 + [self._abort_part] * 2 + [self._edit]
        trouble += [partial(self._command, caller.share)] * 3
        trouble += [partial(self._command, caller.send_bad_value)] * 2 * self._deployment.declares
        if self._deployment.limits:
            trouble += [partial(self._command, caller.set_limit)] * 2 + [self._change_limit]
            trouble += [partial(self._command, caller.start)] * 3
        actions = [action for action in trouble if random.random() < 0.5]
        actions += [partial(self._command, make) for make in (caller.start, caller.signal)]
        actions += [partial(self._command, caller.resume)]
        actions += [self._finish_job] * 9 + [self._pass_time] * 4
        self._open()
        for task in list(self._tasks)[-2:] * (6 if self._deployment.is_crowded else 1):
            self._command(partial(caller.start, task=task))
        self._fault_rate = random.choice([0, 0.05, 0.25])
        for _ in range(random.randint(15, 70)):
            random.choice(actions)()
            if not self._engine:
                if random.random() < 0.6:
                    self._open(missing=[task for task in self._tasks if random.random() < 0.1])
            elif random.random() < 0.7:
                self._work()

    def _calm(self):
        """With no more faults, every run must end."""
        self._fault_rate = 0
        if not self._engine:
            self._open()
        elif self._workers.missing:
            self._register()
        while self._work() or self._history.open:
            if self._queue or self._engine.has_work(self._now, 1):
                continue
            if remedies := self._caller.remedies():
                self._queue += [Request(command, None) for command in remedies]
            elif self._workers.has_hung_call() and self._random.random() < 0.7:
                self._reach_timer()
            elif self._workers.running:
                self._finish_job()
            elif self._engine.next_due == host.NEVER and (names := self._sharing.lowered()):
                self._queue.append(Request(SetLimit(self._random.choice(names), Bounds()), None))
            elif self._history.open:
                stuck = [*self._history.open.values(), *self._history.open_nodes()]
                require(self._engine.next_due != host.NEVER, "every run that can end does", *stuck)
                self._now = max(self._now, self._engine.next_due)

    def _repair(self):
        """Restarts, each left to end. The storm makes few of them, and fewer chains."""
        for _ in range(self._random.choice([0, 2, 4, 6])):
            if self._random.random() < 0.3:
                self._edit()
                self._calm()
            self._leap()
            self._command(self._caller.repair)
            self._calm()
            if self._random.random() < 0.15:
                self._prune()
                self._calm()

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
            self._sharing.capacity.check_calls(self._workers)
            self._empty_turns = 0 if inputs or self._history.seq > seq else self._empty_turns + 1
            require(self._empty_turns < _MOST_EMPTY_TURNS, "the engine never spins", self._now)
            if self._random.random() < 0.15:
                self._inspection.check_waiting_on()
        return True

    def _turn(self, inputs, timers=100):
        """Whether it was committed and the process lives."""
        self._tally["turns"] += 1
        if self._tally["turns"] > _MOST_TURNS:
            raise Violation(f"the engine never spins: {_MOST_TURNS} turns, and runs are open")
        self._trace(f"turn at {(self._now - _START) / SECOND}", *map(_brief, inputs))
        self._arm_fault()
        self._starts.begin_turn()
        self._sharing.capacity.begin_turn()
        seq, running = self._history.seq, len(self._workers.running)
        try:
            turn = self._engine.turn(inputs, self._now, timers)
        except Crash:
            self._die()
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
        self._queue += turn.unfinished
        for request, answer in turn.answers:
            self._take_answer(request, answer, seq)
        self._sharing.capacity.check_settings()
        return True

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
        if request.id:
            self._answered[request.id] = self._inbox.pop(request.id), answer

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
        self._workers = Workers(self._history, self._script, self._panel.keys, capacities, missing)
        ids = Ids(self._random.getrandbits(59))
        self._engine = Engine(SqliteStore(self._disk.writer), self._workers, ids)
        backlog = list(self._inbox.values())
        reopening = [Request(TakeOver(list(self._tasks)), None), Request(Reopen(), None)]
        turns = [Request(Register(self._deployment.plans), None)], backlog, reopening
        if not all(self._turn(inputs) for inputs in turns if inputs):
            self._end_process()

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

    # What the storm brings

    def _command(self, make):
        if command := make(self._now):
            through_inbox = not self._engine or self._random.random() < 0.3
            request = Request(command, None, self._caller.ids.new() if through_inbox else None)
            if through_inbox:
                self._inbox[request.id] = request
            if self._engine:
                self._queue.append(request)

    def _redeliver(self):
        if self._engine and self._answered and not self._pruning():
            self._note("redeliveries")
            self._queue.append(self._random.choice(list(self._answered.values()))[0])

    def _prune(self):
        """It drops old receipts, so nothing from before it is delivered again.

        It goes first, or it could drop the end of a call before the history has read that.
        """
        if self._engine and not any(isinstance(each, Request) for each in self._queue):
            self._answered.clear()
            self._queue.insert(0, Request(self._caller.prune(self._now), None))

    def _pruning(self):
        return any(isinstance(getattr(each, "command", None), Prune) for each in self._queue)

    def _deploy(self):
        """With no process up, the next opening brings it in."""
        name = POLLER if POLLER in self._tasks else self._random.choice(list(self._tasks))
        self._deployment.rewrite(name)
        self._register()
        if self._engine and name == POLLER and self._random.random() < 0.5:
            self._queue.append(Request(TakeOver([name]), None))
        elif self._engine:
            self._command(partial(self._caller.start, task=name))

    def _edit(self):
        self._deployment.edit()
        self._register()

    def _change_limit(self):
        self._deployment.change_limit()
        self._register()

    def _abort_part(self):
        if self._engine and (command := self._caller.abort_part()):
            self._queue.append(Request(command, None))

    def _finish_job(self):
        if self._engine and self._workers.running:
            job = self._random.choice(list(self._workers.running))
            self._queue.append(self._workers.finish(job))

    def _kill_worker(self):
        for job in list(self._workers.running if self._engine else ()):
            if job.step.on == "process":
                self._queue.append(self._workers.finish(job, dies=True))

    def _evict(self):
        if self._engine:
            self._note("evictions")
            share = self._random.choice([0.5, 1])
            for actor_id in self._history.open:
                if self._random.random() < share:
                    self._engine.host.unload(actor_id)

    def _pass_time(self):
        self._now += self._random.choice([1, SECOND // 2, SECOND, 2 * SECOND, 5 * SECOND])

    def _reach_timer(self):
        """Whatever is running is slower than the next timer, which is how timeouts come about."""
        if self._engine and not self._pruning():
            self._now = max(self._now, min(self._engine.next_due, self._now + 60 * SECOND))

    def _leap(self):
        if not self._pruning():
            self._now += self._random.choice([30, 100, 4_000]) * SECOND

    def _set_back(self):
        # A prune must not reach the events of its own turn, which the history has yet to read.
        if not self._pruning():
            self._now -= self._random.choice([1, 3, 20, 4_000]) * SECOND

    def _note(self, happening, *details):
        self._tally[happening] += 1
        self._trace(happening, *details)


def _brief(input):
    if isinstance(input, JobEnded):
        return input.job.address.actor, input.message
    return "Register" if isinstance(input.command, Register) else (input.command, input.id)
