"""What docs/limits.md promises of limits and workers: how many go, and who is next."""

from collections import Counter, defaultdict

from taskloom.events.limits import Bounds
from taskloom.events.types import Wait
from tests.simulator.cycles import Cycles
from tests.simulator.ledger import ATTEMPT, GIVEN_UP, GROUP, PENDING, WAITING, Ledger
from tests.simulator.violation import require


class Sharing:
    """The judges of limits and workers. The ledger comes last, to take an event in after them."""

    def __init__(self, history, probe, views):
        self._ledger, self._views = Ledger(history, probe), views
        self.capacity, self.places = Capacity(self._ledger), PlacesLeftFree(self._ledger)
        self._order, self._cycles = LimitOrder(history, self._ledger), Cycles(self._ledger)
        self.judges = [self.capacity, self._order, self._cycles, WorkerOrder(history), self._ledger]

    def check_idle(self, workers, now):
        self.capacity.check_idle(workers, self._views.limits() if self._ledger.registered else ())
        self._order.check_idle(now)
        self._cycles.check_idle()

    def lowered(self):
        """The limits that are waited for, and whose `at_once` a reset would raise."""
        ledger = self._ledger
        return sorted(
            name
            for name in {name for waiter in ledger.waiters() for name, _ in waiter.needs if name}
            if (at_once := ledger.changed[name].at_once) is not None
            if at_once < (ledger.registered[name].at_once or at_once + 1)
        )


class Capacity:
    def __init__(self, ledger):
        self.tally = Counter()
        self._ledger = ledger
        self._asked = {}  # what the answered calls of `set_limit` come to
        ledger.watchers.append(self._check)

    def _check(self, claim, earlier):
        if claim.state == WAITING:
            self.tally["waits for limits"] += 1
            self.tally["waits for several limits"] += len(claim.needs) > 1
            return
        self.tally[f"limits taken by a {_kind(claim)}"] += 1
        goes_on_waiting = earlier and earlier.state == claim.state == PENDING
        for allowance in claim.needs - earlier.needs if goes_on_waiting else claim.needs:
            bounds, holders = self._ledger.bounds(allowance), self._ledger.holders(allowance)
            if bounds.at_once is not None:
                fits = len(holders) < bounds.at_once
                require(fits, "at_once is never exceeded", allowance, claim, *holders)
            if bounds.rate and claim.state != PENDING:
                starts = self._ledger.sure_starts(allowance, bounds.rate[1])
                require(len(starts) < bounds.rate[0], "no rate is exceeded", allowance, claim)

    def begin_turn(self):
        self._asked = dict(self._ledger.changed)

    def answered(self, command):
        old, given = self._asked.get(command.name, Bounds()), command.bounds
        at_once = old.at_once if given.at_once is None else given.at_once
        is_reset = given == Bounds()
        self._asked[command.name] = given if is_reset else Bounds(at_once, given.rate or old.rate)
        self.tally["limits reset" if is_reset else "limits set"] += 1
        self.tally["limits set to 0"] += given.at_once == 0

    def check_settings(self):
        for name in {*self._asked, *self._ledger.changed}:
            same = self._asked.get(name, Bounds()) == self._ledger.changed[name]
            require(same, "set_limit changes what it is given", name)

    def check_calls(self, workers):
        """While steps may start, a call that really runs has its slots, wanted or not."""
        calls = self._calls()
        for job in workers.running:
            if job.step.limits:
                where = job.address.actor, job.address.path
                require(where in calls, "a call holds its slots until it has ended", where)
                self.tally["slots of calls given up"] += calls[where].state == GIVEN_UP

    def check_idle(self, workers, rows):
        running = {(job.address.actor, job.address.path) for job in workers.running}
        for where, claim in self._calls().items():
            require(where in running, "no slot leaks", claim)
        counts = Counter(
            (name, claim.state == WAITING)
            for claim in self._ledger.claims.values()
            for name, _ in claim.needs
        )
        for row in rows:
            expected = counts[row.name, False], counts[row.name, True]
            require((row.running, row.waiting) == expected, "no slot leaks", row, expected)

    def _calls(self):
        claims = self._ledger.claims.values()
        return {(c.actor.id, c.path): c for c in claims if c.state in (ATTEMPT, GIVEN_UP)}


class LimitOrder:
    def __init__(self, history, ledger):
        self.tally = Counter()
        self._history, self._ledger = history, ledger
        self._overtaken = defaultdict(set)  # by the limits without `per` that a waiter needs
        ledger.watchers.append(self._check)

    def _check(self, claim, earlier):
        if claim.state == WAITING or (earlier and earlier.state == PENDING):
            return
        for waiter in self._ledger.waiters():
            if not (common := {each for each in waiter.needs & claim.needs if each[0]}):
                continue
            if waiter.rank < claim.rank:
                is_fair = waiter.actor.is_paused or self._is_held_up(waiter, self._history.now)
                require(is_fair, "priority and then arrival say who is next", claim, waiter)
                self._overtaken[waiter.unkeyed] |= common
                self.tally["overtakings"] += 1
            elif waiter.arrival < claim.arrival:
                self.tally["limits taken by priority"] += 1

    def check_idle(self, now):
        waiters = self._ledger.waiters()
        for waiter in waiters:
            require(self._is_held_up(waiter, now), "nothing waits for a limit that is free", waiter)
        for gone in self._overtaken.keys() - {waiter.unkeyed for waiter in waiters}:
            del self._overtaken[gone]

    def _is_held_up(self, waiter, now):
        if any(self._ledger.may_lack(each, now) for each in waiter.needs):
            return True
        gives_way = any(self._gives_way(waiter, other, now) for other in self._ledger.waiters())
        self.tally["places left free"] += gives_way
        return gives_way

    def _gives_way(self, waiter, other, now):
        ledger = self._ledger
        if other.rank >= waiter.rank or len(other.unkeyed) < 2:
            return False
        lacking = {each for each in other.unkeyed if ledger.may_lack(each, now)}
        is_last_place = any(ledger.may_lack(a, now, 2) for a in waiter.unkeyed & other.unkeyed)
        is_owed = any(each in self._overtaken[other.unkeyed] for each in lacking)
        return is_last_place and is_owed and not any(map(self._is_filled_by_a_group, lacking))

    def _is_filled_by_a_group(self, allowance):
        holders, at_once = self._ledger.holders(allowance), self._ledger.bounds(allowance).at_once
        is_full = at_once is not None and len(holders) >= at_once
        return is_full and any(claim.state == GROUP for claim in holders)


class PlacesLeftFree:
    """It judges the plain case: a waiter for limits that have only `at_once`, and no `per`."""

    def __init__(self, ledger):
        self._ledger = ledger
        self._overtaken = defaultdict(set)  # by waiter
        ledger.watchers.append(self._check)

    def forget(self):
        """A process that dies, or whose commit fails, may lose count."""
        self._overtaken.clear()

    def _check(self, claim, earlier):
        if claim.state == WAITING or (earlier and earlier.state == PENDING):
            return
        waiters = sorted(self._ledger.waiters(), key=lambda waiter: waiter.rank)
        firsts = {waiter.unkeyed: waiter for waiter in reversed(waiters)}.values()
        for waiter in self._overtaken.keys() - set(firsts):
            del self._overtaken[waiter]
        for waiter in firsts:
            common = waiter.unkeyed & claim.needs
            if waiter.rank > claim.rank or waiter.unkeyed == claim.unkeyed:
                self._overtaken[waiter] -= common
            elif common and self._is_plain(waiter):
                takes_last = any(self._room(each) == 1 for each in common)
                is_fair = not (takes_last and self._is_owed(waiter))
                require(is_fair, "a place is left free for one that was overtaken", claim, waiter)
                self._overtaken[waiter] |= common

    def _is_plain(self, waiter):
        has_rate = any(self._ledger.bounds(each).rate for each in waiter.needs)
        return waiter.needs == waiter.unkeyed and not has_rate and not waiter.actor.is_paused

    def _is_owed(self, waiter):
        lacking = {each for each in waiter.needs if self._room(each) <= 0}
        states = {claim.state for each in lacking for claim in self._ledger.holders(each)}
        is_shut = not all(self._ledger.bounds(each).at_once for each in lacking)
        opens_soon = states <= {ATTEMPT, PENDING} and not is_shut
        return lacking and lacking <= self._overtaken[waiter] and opens_soon

    def _room(self, allowance):
        return self._ledger.bounds(allowance).at_once - len(self._ledger.holders(allowance))


class WorkerOrder:
    """A suspect's turn comes in a queue of its own."""

    def __init__(self, history):
        self.tally = Counter()
        self._history = history
        self._pools = {}  # of each step that has started

    def on_step_started(self, actor, event):
        own = actor.open.get(event.path)
        pool = self._pools[actor.id, event.path] = getattr(
            actor.node_at(event.path), "on", "thread"
        )
        if own and own.wait is Wait.WORKER and own.detail != pool:
            return
        nodes = [node for node in self._history.open_nodes() if node is not own]
        load = Counter(
            _family(node.actor)
            for node in nodes
            if node.wait is Wait.STEP and self._pools[node.actor.id, node.path] == pool
        )

        def rank(actor):
            return -actor.run.opened.priority, load[_family(actor)]

        for node in nodes:
            if (node.wait, node.detail) == (Wait.WORKER, pool) and not node.actor.is_paused:
                promise = "a worker goes to the highest priority, and then to the run with fewest"
                require(rank(actor) <= rank(node.actor), promise, actor, event, node)
                self.tally["workers taken by priority"] += rank(actor)[0] < rank(node.actor)[0]


def _family(actor):
    return actor.run.opened.retention_group or actor.run.id


def _kind(claim):
    return "step" if claim.state != GROUP else "component" if claim.path else "run"
