"""Who holds and who waits for each limit, worked out from the plans and the events.

An allowance is a pair: a limit's name, and the value of its `per` variable as JSON. That of a
batch's rate is an empty name and the batch's id.
"""

import json
from collections import defaultdict
from dataclasses import dataclass

from taskloom.events import events, plans, values
from taskloom.events.limits import Bounds
from taskloom.events.types import Wait
from tests.simulator.history import ActorRecord
from tests.simulator.violation import require

WAITING, PENDING, ATTEMPT, GIVEN_UP, GROUP = "waiting", "pending", "attempt", "given up", "group"
_STATES = {Wait.LIMIT: WAITING, Wait.WORKER: PENDING, Wait.STEP: ATTEMPT, Wait.NODES: GROUP}


@dataclass(eq=False)
class Claim:
    actor: ActorRecord
    path: str  # empty for the actor's own
    state: str
    needs: frozenset
    arrival: int

    def __repr__(self):
        return f"{self.actor.id} {self.path} ({self.state}, {sorted(self.needs)}, {self.rank})"

    @property
    def rank(self):
        return -self.actor.run.opened.priority, self.arrival

    @property
    def unkeyed(self):
        return frozenset(each for each in self.needs if not each[1])


class Ledger:
    """Each of `watchers` is shown a claim and the one that it replaces, before either counts."""

    def __init__(self, history, probe):
        self.claims = {}  # by actor's id and path
        self.registered = {}  # bounds, by name
        self.changed = defaultdict(Bounds)
        self.watchers = []
        self._history, self._probe = history, probe
        self._arrivals = {}
        self._attempts = {}  # the claim of each step's latest
        self._batch_rates = {}
        self._starts = defaultdict(list)  # the time of each, and the clock's setbacks before it
        self._prunable = set()  # the allowance and position of those that a prune may have dropped

    def bounds(self, allowance):
        name, key = allowance
        if not name:
            return Bounds(rate=self._batch_rates[key])
        own, changed = self.registered[name], self.changed[name]
        at_once = own.at_once if changed.at_once is None else changed.at_once
        return Bounds(at_once, changed.rate or own.rate)

    def waiters(self):
        return [claim for claim in self.claims.values() if claim.state == WAITING]

    def holders(self, allowance):
        claims = self.claims.values()
        return [claim for claim in claims if claim.state != WAITING and allowance in claim.needs]

    def sure_starts(self, allowance, period):
        """Those that a rate must count now."""
        now, setbacks = self._history.now, self._history.setbacks
        return [
            at
            for position, (at, then) in enumerate(self._starts[allowance])
            if at > now - period and then == setbacks
            if (allowance, position) not in self._prunable
        ]

    def may_lack(self, allowance, now, places=1):
        """Whether there is a reason to say that it has fewer places than that."""
        bounds, holders = self.bounds(allowance), self.holders(allowance)
        if bounds.at_once is not None and len(holders) + places > bounds.at_once:
            return True
        if not bounds.rate:
            return False
        count, period = bounds.rate
        times = [at for at, _ in self._starts[allowance]]
        # A start is in the window for at least as long as one before it, if the clock went back.
        first = next((n for n, at in enumerate(times) if at > now - period), len(times))
        pending = sum(claim.state == PENDING for claim in holders)
        return len(times) - first + pending + places > count

    # Events

    def on_task_registered(self, _, event):
        self.registered |= self._history.plans[event.plan].bounds

    def on_limit_set(self, _, event):
        self.changed[event.name] = event.bounds

    def on_log_pruned(self, _, event):
        for allowance, starts in self._starts.items():
            if allowance[0]:
                rate = self.bounds(allowance).rate
                oldest = self._history.now - (rate[1] if rate else 0)
                self._prunable |= {
                    (allowance, position) for position, (at, _) in enumerate(starts) if at <= oldest
                }

    def on_batch_started(self, batch, event):
        self._batch_rates[batch.id] = event.rate

    def on_item_started(self, batch, event):
        self.claims.pop((batch.id, ""), None)
        if self._batch_rates[batch.id] and not event.kept:
            self._count_start([("", batch.id)])

    def on_timer_set(self, actor, event):
        if actor.parent:
            self._leave(actor, "")

    def on_actor_held(self, actor, event):
        self._enter(actor, "", event.wait, self._own_needs(actor, event))

    def on_run_put_off(self, run, event):
        self._leave(run, "")
        self._arrivals.pop((run.id, ""), None)

    def on_run_began(self, run, event):
        self._enter(run, "", Wait.NODES, self._own_needs(run, event))

    def on_step_started(self, actor, event):
        self._enter(actor, event.path, Wait.STEP, self._needs(actor, event))
        self._attempts[f"{actor.id}.{event.path}"] = self.claims.get((actor.id, event.path))

    def on_step_held(self, actor, event):
        self._enter(actor, event.path, event.wait, self._needs(actor, event))

    def on_node_started(self, actor, event):
        kept = actor.opened.kept.get(event.path, events.Kept())
        is_intact = int(event.path.partition(".")[0]) in actor.intact
        is_walked = not (kept.error or kept.succeeded or is_intact)
        if isinstance(actor.node_at(event.path), plans.Component) and is_walked:
            self._enter(actor, event.path, event.wait, self._needs(actor, event))

    def on_slots_kept(self, id, event):
        claim = self._attempts[id.removeprefix(events.SlotsKept.PREFIX)]
        self._leave(claim.actor, claim.path)
        self.claims[id, ""] = Claim(claim.actor, claim.path, GIVEN_UP, claim.needs, claim.arrival)

    def on_slots_freed(self, id, event):
        del self.claims[id, ""]

    def on_node_ended(self, actor, event):
        self._leave(actor, event.path)

    on_attempt_failed = on_attempt_interrupted = on_branch_chosen = on_node_ended

    def on_done(self, actor, event):
        self._leave(actor, "")

    def _enter(self, actor, path, wait, needs):
        where = actor.id, path
        arrival = self._arrivals.setdefault(where, self._history.seq)
        earlier = self.claims.pop(where, None)
        if needs and wait in _STATES:
            claim = Claim(actor, path, _STATES[wait], needs, arrival)
            for watch in self.watchers:
                watch(claim, earlier)
            self.claims[where] = claim
            if claim.state in (ATTEMPT, GROUP):
                self._count_start(needs)

    def _leave(self, actor, path):
        self.claims.pop((actor.id, path), None)

    def _count_start(self, allowances):
        for allowance in allowances:
            self._starts[allowance].append((self._history.now, self._history.setbacks))

    def _needs(self, actor, event):
        """Only the event can say whether its batch's rate counts this attempt."""
        uses = getattr(actor.node_at(event.path), "limits", ())
        needs = _allowances(
            uses, lambda per: self._probe.seen[actor.id, event.path].read(per).value
        )
        return needs | {("", actor.id) for each in event.limits if not each.name}

    def _own_needs(self, actor, event):
        if actor.parent:
            return frozenset({("", actor.id)})
        plan = getattr(event, "plan", None) or actor.plan
        if isinstance(event, events.ActorHeld) and event.limits:
            # A scheduled run may wait for the limits of a newer plan than its own.
            names = {each.name for each in event.limits}
            newest = self._history.newest[actor.opened.task]
            if actor.opened.due and names == {use.name for use in self._uses(newest)}:
                plan = newest
            require(names == {use.name for use in self._uses(plan)}, "a run waits for its own")
        return _allowances(self._uses(plan), lambda per: values.decode(actor.opened.inputs[per]))

    def _uses(self, plan):
        return self._history.plans[plan].limits


def _allowances(uses, read):
    return frozenset(
        (use.name, json.dumps(read(use.per), sort_keys=True) if use.per else "") for use in uses
    )
