"""What a prune may drop and what it must, be it a command or a sweep under `keep`."""

from collections import Counter, defaultdict
from math import inf
from typing import NamedTuple

from taskloom.actors.system.commands import Prune
from taskloom.events.events import CommandApplied, SubscriberEvent
from taskloom.events.ids import iteration_id, iteration_of
from taskloom.events.instants import HOUR, SECOND
from taskloom.projections.lookups import Lookups
from tests.simulator.violation import require

_LONGEST_RATE = 20 * SECOND


class End(NamedTuple):
    at: float = inf
    seq: float = inf  # zero for a round, of which subscribers do not hear
    latest: float = inf  # time that the log had seen by then


class Subscribers:
    def __init__(self, history, reader):
        self.places = {}
        self.ends = []  # the seq and actor of each
        self._history, self._reader = history, reader

    @property
    def heard(self):
        """The seq up to which all have."""
        return min(self.places.values(), default=inf)

    def on_subscribed(self, id, event):
        require(_name(id) not in self.places, "subscribing again keeps the place", id)
        self.places[_name(id)] = self._history.seq

    def on_notices_heard(self, id, event):
        is_on = self.places.get(_name(id), inf) < event.seq == self._history.command.heard
        require(is_on, "a place only moves on, to where it is told", id, event)
        self.places[_name(id)] = event.seq

    def on_subscriber_dropped(self, id, event):
        del self.places[_name(id)]

    def on_succeeded(self, actor, event):
        self.ends.append((self._history.seq, actor.id))

    on_failed = on_aborted = on_succeeded

    def check(self):
        lookups = Lookups(self._reader)
        for name, place in self.places.items():
            got = lookups.place_of(name), list(lookups.unheard(place, len(self.ends) + 1))
            wanted = place, [end for end in self.ends if end[0] > place]
            require(got == wanted, "a subscriber finds each end after its place", name, got, wanted)


class Labels:
    def __init__(self, history, views):
        self._history, self._views = history, views
        self._runs = defaultdict(set)  # by label

    def on_run_created(self, run, event):
        source = self._history.starts.get(run.id) or self._history.source_of(run).opened
        require(event.labels == source.labels, "labels are given or inherited", run)
        for label in event.labels.items():
            self._runs[label].add(run.id)

    def check(self, present):
        for label, runs in self._runs.items():
            rows = self._views.execution_history(
                labels=dict([label]), trials=True, limit=len(runs) + 1
            )
            same = sorted(row.id for row in rows) == sorted(runs & present.keys())
            require(same, "a label finds its runs", label)


class Pruning:
    """Its subjects are the ids of runs, loops, batches and rounds."""

    def __init__(self, history, disk, keep):
        self.tally = Counter()
        self.subscribers = Subscribers(history, disk.reader)
        self.labels = Labels(history, disk.views)
        self.judges = self, self.subscribers, self.labels
        self.present = {}  # with their ends
        self.lost_receipts = set()
        self._history, self._disk, self._keep = history, disk, keep
        self._goes_after = defaultdict(set)  # or with
        self._ties = defaultdict(set)  # those that each may hold back
        self._sweeps = {}  # by `before`: what each has to drop, and when it began
        self._slices, self._asked = [], []  # of this turn
        self.latest, self._heard = 0, inf

    def begin_turn(self, commands):
        self._slices, self._heard = [], self.subscribers.heard
        self._asked = [each.before for each in commands if isinstance(each, Prune)]

    def note_slice(self, command, is_last, has_written):
        self._slices.append((command, is_last, has_written))

    def after_commit(self, now):
        """Gives whether a slice has written anything."""
        has_written = any(each for *_, each in self._slices)
        if has_written:
            self._check_dropped(now)
            self.check_lists()
        for command, is_last, _ in self._slices:
            if not command.cursor:
                self._sweeps.setdefault(command.before, (self._old(command.before, now), now))
            if (sweep := self._sweeps.get(command.before)) and (is_last or now < sweep[1]):
                del self._sweeps[command.before]
                self._check_swept(sweep[0] if now >= sweep[1] else set())
        return has_written

    def check_lists(self):
        self.subscribers.check()
        self.labels.check(self.present)

    def check_empty(self):
        """All has been heard, and is old."""
        left = "SELECT actor FROM events WHERE actor != '' AND actor NOT GLOB 'plan:*'"
        left += f" AND actor NOT GLOB '{SubscriberEvent.PREFIX}*'"
        left = [*self.present, *self._disk.reader.execute(left)]
        require(not left, "under `keep` everything goes in the end", *left)

    def _check_dropped(self, now):
        before = max([*self._asked, now - (self._keep or inf)])
        there = {id for (id,) in self._disk.reader.execute("SELECT id FROM lifecycles")}
        for id in sorted(self.present.keys() - there):
            end = self.present.pop(id)
            require(end.at < before, "nothing is pruned before its time", id, end, before)
            require(end.seq <= self.subscribers.heard, "pruning keeps what has not been heard", id)
            needy = self._goes_after[id] & there
            require(not needy, "nothing is pruned that a restart could need", id, *needy)
            self.tally["rounds pruned" if "." in id else "actors pruned"] += 1
        for _, at, id, type, _ in self._disk.writer.deleted:
            if type == CommandApplied.type:
                require(at < min(before, now - HOUR), "a receipt stays for an hour", id)
                self.lost_receipts.add(id)
        self.tally["slices that left rows to delete"] += bool(
            self._disk.reader.execute("SELECT 1 FROM pruned_actors").fetchall()
        )

    def _old(self, before, now):
        """A rate counts none of their starts."""
        ends = self.present.items()
        old = {id for id, end in ends if end.at < before and end.latest + _LONGEST_RATE <= now}
        unheard = {id for id in old if self.present[id].seq > self._heard}
        self.tally["sweeps held back by a subscriber"] += bool(unheard)
        return self._free_among(old - unheard)

    def _check_swept(self, old):
        left = self._free_among(old)
        require(not left, "a sweep drops all that is old and free", *left)

    def _free_among(self, old):
        """What holds one at the start of a sweep may go later in it, and leave it to the next."""
        held, unexplored = set(), list(self.present.keys() - old)
        while unexplored:
            if (id := unexplored.pop()) not in held:
                held.add(id)
                unexplored += self._ties[id]
        return self.present.keys() - held

    # Events

    def on_any(self, actor, event):
        self.latest = max(self.latest, self._history.now)

    def on_run_created(self, run, event):
        self.present[run.id] = End()
        if event.parent:
            holder = self._history.actors[event.parent.actor]
            round = iteration_id(holder.id, iteration_of(event.parent.path))
            self._tie(run.id, round if round in self.present else holder.run.id)
        if event.restart_of:
            self._tie(run.id, event.restart_of, together=True)

    def on_loop_started(self, actor, event):
        self.present[actor.id] = End()
        self._tie(actor.id, actor.run.id, together=True)

    on_batch_started = on_polling_started = on_loop_started

    def on_round_started(self, poller, event):
        self.present[round := iteration_id(poller.id, event.number)] = End()
        self._goes_after[poller.id].add(round)
        self._ties[round].add(poller.id)

    def on_round_ended(self, poller, event):
        end = End(self._history.now, 0, self.latest)
        self.present[iteration_id(poller.id, event.number)] = end

    def on_succeeded(self, actor, event):
        """A loop or batch is as old as its run, whatever the clock said."""
        at = 0 if actor.parent else self._history.now
        self.present[actor.id] = End(at, self._history.seq, self.latest)

    on_failed = on_aborted = on_succeeded

    def _tie(self, id, first, *, together=False):
        self._goes_after[id].add(first)
        if together:
            self._goes_after[first].add(id)
        self._ties[id].add(first)
        self._ties[first].add(id)


def _name(id):
    return id.removeprefix(SubscriberEvent.PREFIX)
