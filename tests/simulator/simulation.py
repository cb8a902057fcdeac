"""One seed: a storm of commands, completions, clock jumps and faults, and then a calm."""

from collections import Counter
from contextlib import ExitStack
from functools import partial
from random import Random
from unittest.mock import patch

from taskloom.actors.system import engine, host, limiter, loader, scheduler
from taskloom.actors.system.commands import (
    Prune,
    SetLimit,
    TakeOver,
)
from taskloom.actors.system.turn import Request
from taskloom.actors.walk import batch_checkpoints, batch_lists
from taskloom.actors.walk.nodes import wide
from taskloom.events.instants import HOUR, SECOND
from taskloom.events.limits import Bounds
from taskloom.events.storage.log import receipt_address
from taskloom.projections import buffers
from taskloom.projections.pruning import slices
from tests.simulator.hosting import Hosting
from tests.simulator.tasks import POLLER
from tests.simulator.upkeep import Upkeep
from tests.simulator.violation import require

_MOST_ROUNDS = 25  # after which the calm stops a poller that has more to serve
_LONG_CALM = 3_000  # turns, after which the clock is put right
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
        if seed % 7 == 6:  # a restart's batch then reads the earlier one, an event a turn
            lowered.enter_context(patch.object(batch_lists, "BYTES_A_TURN", 1))
        if seed % 3 == 2:  # a load then passes over the items of a batch that have ended
            lowered.enter_context(
                patch.object(batch_checkpoints, "ITEMS_A_CHECKPOINT", 1 + seed % 2)
            )
        if seed % 5 == 4:
            lowered.enter_context(patch.object(wide, "_LEAST_A_TURN", 1))
        if seed % 11 == 10:  # commands, timers and queues then wait while their actors are loaded
            lowered.enter_context(patch.object(loader, "_BYTES_A_SHARE", 4_000))
        return Simulation(seed, random, disk, trace).run()


class Simulation(Hosting):
    _setback = 0  # of the clock, in all

    def __init__(self, *arguments):
        super().__init__(*arguments)
        subscribers = self._panel.pruning.subscribers
        self._upkeep = Upkeep(self._random, self._history, self._deployment, subscribers)

    def run(self):
        with self._panel.probe.attached(), patch.object(engine, "carry_out", self._carry_out):
            self._storm()
            self._calm()
            self._repair()
            self._panel.pruning.check_lists()
            if self._keep:
                self._expire()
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
        actions = [action for action in trouble if random.random() < 0.5] + self._routine()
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

    def _routine(self):
        """What pollers, subscribers and `keep` add to the storm."""
        upkeep, commands, actions = self._upkeep, [], [self._sweep] * 2 * bool(self._keep)
        if POLLER in self._tasks:
            commands += [upkeep.trigger, upkeep.backfill]
        if self._deployment.is_for_polling:
            commands += [upkeep.backfill, self._caller.pause]
            commands += [partial(self._caller.start, task=POLLER)] * 2
            actions += [self._deploy, self._leap] + [self._reach_tick, self._lull] * 3
        if self._random.random() < (0.6 if self._keep else 0.15):
            self._command(upkeep.subscribe)
            commands += [upkeep.hear, self._random.choice([upkeep.subscribe, upkeep.hear])]
            commands += [upkeep.drop_subscriber] * self._random.randint(0, 1)
        return actions + [partial(self._command, make) for make in commands]

    def _calm(self):
        """With no more faults, every run must end."""
        self._fault_rate = 0
        if not self._engine:
            self._open()
        elif self._workers.missing:
            self._register()
        while self._work() or self._history.open:
            self._queue += [
                Request(each, None) for each in self._caller.stop_runaways(_MOST_ROUNDS)
            ]
            if self._tally["turns"] > _LONG_CALM:  # a loop's deadline may be that far off
                self._now, self._setback = self._now + self._setback, 0
            self._help(may_poll=self._panel.rounds.has_requests)

    def _help(self, may_poll):
        """Brings about what the open runs wait for."""
        if self._queue or self._engine.has_work(self._now, 1):
            return
        if remedies := self._caller.remedies(may_poll):
            self._queue += [Request(command, None) for command in remedies]
        elif self._workers.has_hung_call() and self._random.random() < 0.7:
            self._reach_timer()
        elif self._workers.running:
            self._finish_job()
        elif self._next_timer() == host.NEVER and (names := self._sharing.lowered()):
            self._queue.append(Request(SetLimit(self._random.choice(names), Bounds()), None))
        elif self._history.open:
            stuck = [*self._history.open.values(), *self._history.open_nodes()]
            require(self._next_timer() != host.NEVER, "every run that can end does", *stuck)
            self._now = max(self._now, self._next_timer())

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

    def _expire(self):
        """A sweep that is under way has to end before one that reaches everything can begin."""
        while self._workers.running:
            self._finish_job()
        self._queue += [Request(command, None) for command in self._upkeep.releases()]
        self._calm()
        for _ in range(2):
            self._now = max(self._now, self._panel.pruning.latest) + self._keep + 2 * HOUR
            self._calm()
            while self._engine.next_due < self._now + SECOND // 2:
                self._now = self._engine.next_due
                self._calm()
        self._panel.pruning.check_empty()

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
        """Not one whose receipt has been pruned."""
        if self._engine and self._answered and not self._pruning():
            request, _ = self._random.choice(list(self._answered.values()))
            if receipt_address(request.id) not in self._panel.pruning.lost_receipts:
                self._note("redeliveries")
                self._queue.append(request)

    def _prune(self):
        """It goes first, or it could drop a run before the history has read its end."""
        if self._engine and not any(isinstance(each, Request) for each in self._queue):
            self._queue.insert(0, Request(self._caller.prune(self._now), None))

    def _sweep(self):
        """A few slices, with the pauses between them."""
        for _ in range(self._random.randint(1, 8)):
            if self._engine and not self._pruning():
                self._now += SECOND // 100
                self._work()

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
            self._now = max(self._now, min(self._next_timer(), self._now + 60 * SECOND))

    def _lull(self):
        """Rounds go on for a while, with no trouble but faults."""
        for _ in range(self._random.randint(4, 30)):
            if self._engine and not (self._workers.missing or self._pruning()):
                self._help(may_poll=lambda run: True)
            if self._engine:
                self._work()

    def _reach_tick(self):
        if not self._pruning():
            self._now = max(self._now, self._panel.rounds.next_tick())

    def _leap(self):
        if not self._pruning():
            self._now += self._random.choice([30, 100, 4_000]) * SECOND

    def _set_back(self):
        # A prune must not reach the events of its own turn, which the history has yet to read.
        if not self._pruning():
            self._now -= (step := self._random.choice([1, 3, 20, 4_000]) * SECOND)
            self._setback += step
