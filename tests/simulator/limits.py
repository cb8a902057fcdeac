"""The counts and times that a definition sets, judged from the plan and not from the actors."""

from collections import Counter, defaultdict

from taskloom.actors.variables import public
from taskloom.events import plans, values
from taskloom.events.instants import SECOND
from taskloom.events.types import Status, Wait
from tests.simulator.violation import require


class Timers:
    def __init__(self, history):
        self._history = history
        self.tally = Counter()
        self._due = {}  # of each delayed child
        self._were_due = set()

    def on_node_started(self, actor, event):
        planned, child = actor.node_at(event.path), self._history.actors.get(event.actor)
        if isinstance(planned, plans.Child) and planned.delay and child and not planned.key:
            self._due.setdefault(child, self._history.now + actor.span(planned.delay))

    def on_run_began(self, run, event):
        """The clock may go back while a run that was due waits for its limits."""
        if not run.parent and run not in self._were_due:
            self._not_before(self._due.get(run, run.opened.due or 0), run)
            self._were_due.add(run)

    on_actor_held = on_run_began

    def on_run_put_off(self, run, event):
        self._were_due.discard(run)

    def on_step_started(self, actor, event):
        node = actor.open.get(event.path)
        if node and node.wait is Wait.RETRY and node.due is not None:
            self._not_before(node.due, node)

    on_step_held = on_step_started

    def on_attempt_failed(self, actor, event):
        node = actor.open[event.path]
        retry, delay = node.planned.retry, event.due - self._history.now
        if event.error.type == "RetryAfter":
            require(delay == node.asked * SECOND, "RetryAfter sets the delay", node, delay)
            self.tally["RetryAfters"] += 1
            return
        plain = min(retry.delay * retry.factor**node.failures, retry.max_delay)
        fits = abs(delay - plain) <= plain * retry.jitter and delay <= retry.max_delay
        require(fits, "a retry's delay is within its jitter", node, delay)
        self.tally["jittered delays"] += delay != plain

    def on_node_ended(self, actor, event):
        node = actor.open[event.path]
        if node.wait is Wait.TIMER and event.status is Status.SUCCEEDED:
            self._not_before(node.reached_at + actor.span(node.planned.duration), node)
        elif node.wait is Wait.SIGNAL and event.error and not actor.is_halted(event.path):
            self._not_before(node.reached_at + actor.span(node.planned.timeout), node)

    def _not_before(self, due, what):
        require(self._history.now >= due, "no timer fires early", what)


class Loops:
    def __init__(self, history):
        self._history = history
        self._rested_at = {}

    def on_pass_started(self, loop, event):
        node, now = loop.parent.planned, self._history.now
        require(not loop.open_parts, "passes never overlap", loop)
        if limit := node.max_loops or node.times:
            counted = event.number - self._first_counted(loop)
            require(counted < loop.count(limit), "a loop keeps its count", loop)
        if node.max_time:
            require(now < self._deadline(loop), "no pass starts after max_time", loop)
        if loop.started_parts and (delay := loop.span(node.delay)):
            require(now >= self._rested_at[loop] + delay, "passes are `delay` apart", loop)

    def on_pass_ended(self, loop, event):
        self._rested_at[loop] = self._history.now

    def on_failed(self, actor, event):
        if event.exit == "max_time" and not actor.halted:
            self._check_deadline(actor)

    def on_halted(self, actor, event):
        if event.cause == "max_time":
            self._check_deadline(actor)

    def _check_deadline(self, loop):
        require(self._history.now >= self._deadline(loop), "no timer fires early", loop)

    def _first_counted(self, loop):
        """The passes that a restart does again, for their effects, are not counted."""
        node, run, first = loop.parent.planned, loop.run, loop.opened.first
        waits = any(isinstance(each, plans.WaitFor) for each in plans.descend(node.body))
        while (waits or plans.cleans_up(node.body)) and not node.times and (run := run.predecessor):
            earlier = (
                each for each in run.actors.values() if each.parent.planned.name == node.name
            )
            first = max([first, *(number + 1 for each in earlier for number in each.part_ends)])
        return first

    def _deadline(self, loop):
        return loop.opened_at + loop.span(loop.parent.planned.max_time)


class Batches:
    def __init__(self, history):
        self._history = history
        self.tally = Counter()
        self._starts = defaultdict(list)
        self._results = defaultdict(dict)

    def on_item_started(self, batch, event):
        most = batch.count(batch.parent.planned.max_running_tasks)
        require(len(batch.open_parts) < most, "a batch keeps max_running_tasks", batch)
        require(event.number == batch.started_parts, "items start in order", batch, event)
        require(not (batch.halted or _has_to_stop(batch)), "a halted batch skips its queue", batch)
        if str(event.number) not in batch.opened.kept:
            self._count_start(batch)

    def on_halted(self, actor, event):
        if event.cause == "stop_on_failure" and not event.path:
            require(_has_to_stop(actor), "a batch goes on within what it tolerates", actor)

    def on_step_started(self, actor, event):
        if event.attempt > 1 and actor.opened.type == "batch_started":
            self._count_start(actor)

    def on_item_ended(self, batch, event):
        if event.status is Status.SUCCEEDED:
            self._results[batch][event.number] = values.decode(event.value)

    def on_done(self, actor, event):
        if actor.opened.type == "batch_started" and actor.opened.items:
            results, total = self._results[actor], len(actor.opened.items)
            in_order = [results.get(number) for number in range(total)]
            require(values.decode(actor.ended.value) == in_order, "results are in order", actor)
            if actor.ended.status is not Status.ABORTED:
                has_succeeded = actor.ended.status is Status.SUCCEEDED
                is_enough = total - len(results) <= _tolerated(actor) and not _met_stale(actor)
                require(has_succeeded == is_enough, "a batch succeeds if enough items do", actor)
                self.tally["failures tolerated"] += has_succeeded and len(results) < total

    def _count_start(self, batch):
        if rate := batch.parent.planned.rate:
            # Two starts are compared only if the clock has not gone back between them.
            starts, now = self._starts[batch, self._history.setbacks], self._history.now
            recent = [start for start in starts if start > now - batch.span(rate[1])]
            require(len(recent) < batch.count(rate[0]), "a batch keeps its rate", batch)
            starts.append(now)


def _tolerated(batch):
    tolerate = batch.parent.planned.tolerate
    amount = batch.count(tolerate) if tolerate else 0
    return amount if amount >= 1 else amount * len(batch.opened.items)


def _met_stale(batch):
    ends = batch.part_ends.values()
    return any(end.status is Status.FAILED and end.error.is_stale for end in ends)


def _has_to_stop(batch):
    node = batch.parent.planned
    failures = sum(bool(end.error) for end in batch.part_ends.values())
    has_failed = failures > _tolerated(batch) or _met_stale(batch)
    return has_failed and (node.stop_on_failure or node.tolerate)


class Pollers:
    def __init__(self, history):
        self._history = history
        self.tally = Counter()
        self._causes = {}  # of each poller's latest round
        self._paused = set()  # the runs that were so when they began, or waited to
        self._variables = {}  # of each polling run, as its latest round left them

    def on_actor_held(self, actor, event):
        if actor.paused:
            self._paused.add(actor)

    def on_tick_awaited(self, poller, event):
        if self._causes.get(poller) == "backfill":
            same = event.writes == self._variables[poller.run]
            require(same, "a backfill leaves the poller's variables", poller)
        self._variables[poller.run] = event.writes

    def on_run_began(self, run, event):
        self.on_actor_held(run, event)
        if earlier := self._history.actors.get(run.opened.follows):
            require(earlier.ended, "a poller takes over once the old one has ended", run)
            inherits = run in self._paused or not earlier.paused
            require(inherits, "a takeover inherits a pause", run)
            self.tally.update(["takeovers", *["inherited pauses"] * earlier.paused])
            if earlier.ended.status is Status.STOPPED and earlier in self._variables:
                same = public(event.carried) == public(self._variables[earlier])
                require(same, "variables carry over", run)

    def on_round_started(self, poller, event):
        require(not poller.open_parts, "rounds never overlap", poller)
        require(not poller.run.stopping, "no round starts after Stop", poller)
        twins = [
            other
            for other in self._history.open.values()
            if other.opened.type == "polling_started"
            and other.run.opened.fingerprint == poller.run.opened.fingerprint
        ]
        require(twins == [poller], "the same polling is never done twice at once", *twins)
        self._causes[poller] = event.cause

    def on_node_skipped(self, actor, event):
        if actor.opened.type == "polling_started":
            require(actor.halted, "a round runs all its children", actor)
