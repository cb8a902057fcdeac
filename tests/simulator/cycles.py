"""A `Deadlock` is given for a real cycle only, to the last to join it, and no cycle is left."""

from collections import Counter

from taskloom.events.types import Wait
from tests.simulator.ledger import GROUP, WAITING
from tests.simulator.violation import require


class Cycles:
    def __init__(self, ledger):
        self.tally = Counter()
        self._ledger = ledger

    def on_node_ended(self, actor, event):
        if actor.open[event.path].wait is Wait.LIMIT and not actor.is_halted(event.path):
            self._check(actor, event.path, event.error)

    def on_failed(self, actor, event):
        claim = self._ledger.claims.get((actor.id, ""))
        if claim and claim.state == WAITING and not actor.parent:
            self._check(actor, "", event.error)

    def check_idle(self):
        stuck = self._blockers()
        require(not stuck, "a wait that can never end fails", *stuck)

    def _check(self, actor, path, error):
        victim, blockers = self._ledger.claims[actor.id, path], self._blockers()
        require(error and error.type == "Deadlock", "only a Deadlock ends a wait", victim, error)
        require(victim in _reached(victim, blockers), "a Deadlock is a real cycle", victim)
        earlier = {each: blockers[each] for each in blockers if each.arrival <= victim.arrival}
        require(victim in _reached(victim, earlier), "the last to join a cycle fails", victim)
        self.tally["deadlocks"] += 1

    def _blockers(self):
        """For each waiter that can never go on, the others of that kind that it waits for.

        It lets every waiter go that could, and every holder end that has none left inside it.
        """
        stuck = self._ledger.waiters()
        while True:
            blockers = {waiter: self._in_the_way(waiter, stuck) for waiter in stuck}
            if all(blockers.values()):
                return blockers
            stuck = [waiter for waiter in stuck if blockers[waiter]]

    def _in_the_way(self, waiter, stuck):
        found = []
        for allowance in waiter.needs:
            name = allowance[0]
            if name and (registered := self._ledger.registered[name].at_once):
                groups = [each for each in self._ledger.holders(allowance) if each.state == GROUP]
                inside = [[each for each in stuck if _is_inside(each, group)] for group in groups]
                if sum(map(bool, inside)) >= max(
                    registered, self._ledger.bounds(allowance).at_once
                ):
                    found += [each for waiters in inside for each in waiters]
        return found


def _is_inside(waiter, group):
    def awaits(actor, path):
        if actor is group.actor and path and (not group.path or path.startswith(f"{group.path}.")):
            return True
        return any(awaits(node.actor, node.path) for node in actor.waiters)

    return awaits(waiter.actor, waiter.path)


def _reached(start, blockers):
    reached, queue = set(), [start]
    while queue:
        new = set(blockers.get(queue.pop(), ())) - reached
        reached |= new
        queue += new
    return reached
