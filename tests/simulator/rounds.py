"""Which round a poller runs when, and the tick that its steps are given."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from taskloom.events.ids import iteration_id, iteration_of
from taskloom.events.instants import to_datetime
from taskloom.events.ticks import Tick
from taskloom.events.types import Status
from tests.simulator.schedules import Cron, Every, offset_at
from tests.simulator.violation import require


@dataclass
class Backfill:
    start: int  # moves up as its ticks are served
    end: int
    ticks: Every | Cron | None = None  # until a poller has it


@dataclass
class Unserved:
    """What a polling run has yet to serve. It comes from the commands, and not from the events."""

    ticks: Every | Cron | None = None
    next: int | None = None
    triggers: list[int] = field(default_factory=list)
    backfills: list[Backfill] = field(default_factory=list)

    @property
    def has_requests(self):
        return bool(self.triggers or self.backfills)

    def put_on_ticks(self):
        """A backfill that has begun keeps its place, even where an interval begins anew."""
        for each in self.backfills:
            keeps_place = each.ticks and isinstance(self.ticks, Every)
            each.ticks = self.ticks._replace(origin=each.start) if keeps_place else self.ticks
            each.start = each.ticks.first_from(each.start)
        self.backfills = [each for each in self.backfills if each.start < each.end]


class Rounds:
    def __init__(self, history, views):
        self.tally = Counter()
        self._history, self._views = history, views
        self._unserved = defaultdict(Unserved)  # by run
        self._pollers = {}  # by run
        self._causes = {}  # of each poller's latest round
        self._rested_at = {}
        self._missed = Counter()
        self._ticks = {}  # by the id of a round or run
        self._changed = set()  # the pollers whose rows have yet to be looked at

    def has_requests(self, run):
        return self._unserved[run].has_requests

    def next_tick(self):
        """Zero if nothing polls."""
        runs = (run for run, poller in self._pollers.items() if not poller.ended)
        return min((self._unserved[run].next for run in runs), default=0)

    # Requests

    def on_rounds_requested(self, actor, event):
        if actor in self._pollers:
            return  # only its clean-up is left
        request, unserved = self._history.command.request, self._unserved[actor.run]
        if request.end is None:
            unserved.triggers.append(request.start)
        else:
            unserved.backfills.append(Backfill(request.start, request.end))
        if actor.parent:
            unserved.put_on_ticks()
            self._changed.add(actor)
        self.tally["requests before polling"] += not actor.parent
        self.tally["requests while paused"] += actor.run.paused

    def answered(self, command, answer):
        if answer is False:
            request, run = command.request, self._history.actors[command.run_id]
            ticks = self._unserved[run].ticks
            is_empty = ticks and request.end and not ticks.between(request.start, request.end)
            is_over = run.halted or run.is_cleaning_up or run.ended or self._pollers[run].halted
            require(is_empty or is_over, "only a backfill with no tick is passed over", command)

    # Takeovers

    def on_run_began(self, run, event):
        self._inherit(run)

    def _inherit(self, run):
        if earlier := self._history.actors.get(run.opened.follows):
            left, own = self._unserved[earlier], self._unserved[run]
            own.ticks, own.next = left.ticks, left.next
            own.triggers[:0], own.backfills[:0] = left.triggers, left.backfills
            self.tally["requests inherited"] += left.has_requests

    def on_done(self, actor, event):
        """A run that fails before it has begun drops what was asked of it."""
        if not (actor.parent or actor.began):
            self._inherit(actor)
            if actor.ended.status is Status.FAILED:
                self._unserved.pop(actor, None)

    def on_polling_started(self, poller, event):
        node, now, unserved = poller.parent.planned, self._history.now, self._unserved[poller.run]
        if node.problems:
            return
        inherited = unserved.next
        if node.every:
            span = round(poller.span(node.every))
            first = min(inherited, now + span) if inherited and node.catch_up else now
            ticks = Every(span, first)
        elif (ticks := Cron(node.cron, node.tz)) == unserved.ticks:
            first = inherited
        else:
            first = ticks.first_from(min(inherited or now + 1, now + 1))
        unserved.ticks, unserved.next, self._pollers[poller.run] = ticks, first, poller
        unserved.put_on_ticks()
        self.tally["ticks inherited"] += first < now

    # Rounds

    def on_tick_awaited(self, poller, event):
        self._rested_at[poller] = self._history.now

    def on_ticks_missed(self, poller, event):
        unserved, reach = self._unserved[poller.run], poller.parent.planned.catch_up
        oldest = self._history.now - reach
        lapsed = unserved.ticks.between(unserved.next, oldest) if reach else ()
        require(event.missed == len(lapsed) > 0, "what is out of reach is missed", poller, event)
        unserved.next = unserved.ticks.first_from(oldest)
        self._count_missed(poller, event)
        self.tally["ticks out of reach"] += 1

    def on_round_started(self, poller, event):
        unserved, now = self._unserved[poller.run], self._history.now
        earlier, is_regular = self._causes.get(poller), event.cause == "schedule"
        if earlier and is_regular == (earlier == "schedule"):
            others_wait = unserved.has_requests if is_regular else unserved.next <= now
            require(not others_wait, "ticks and requests take turns", poller, event)
        elif earlier and unserved.has_requests and unserved.next <= now:
            self.tally["turns taken by rounds"] += 1
        wanted = self._take_tick(poller) if is_regular else _take_request(unserved)
        got = event.cause, event.tick, event.missed
        require(got == wanted, "each tick is served once, in order, or missed", poller, got, wanted)
        self._causes[poller] = event.cause
        tick = Tick(event.tick, poller.parent.planned.tz)
        self._ticks[iteration_id(poller.id, event.number)] = tick
        self._count_missed(poller, event)
        self.tally[f"rounds by {event.cause}"] += 1

    def _take_tick(self, poller):
        unserved, now = self._unserved[poller.run], self._history.now
        reach, first = poller.parent.planned.catch_up, unserved.next
        require(first <= now, "no round starts before its tick", poller, first)
        require(not reach or first >= now - reach, "what is out of reach is missed", poller, first)
        *missed, tick = [first] if reach else unserved.ticks.between(first, now + 1)
        unserved.next = unserved.ticks.first_from(tick + 1)
        self.tally["ticks caught up"] += unserved.next <= now
        if isinstance(unserved.ticks, Cron):
            offsets = {offset_at(each, unserved.ticks.zone) for each in (poller.opened_at, tick)}
            self.tally["ticks after a change of the clocks"] += len(offsets) > 1
        return "schedule", tick, len(missed)

    def _count_missed(self, poller, event):
        self._missed[poller] += event.missed
        self._changed.add(poller)

    def check_idle(self, now):
        for run, poller in self._pollers.items():
            unserved = self._unserved[run]
            if not (poller.ended or poller.open_parts):
                require(unserved.next > now, "a tick that has come is served", poller)
                is_late = unserved.has_requests and now >= self._rested_at[poller]
                require(not is_late, "each requested tick is served", poller, unserved)
        while self._changed:
            if not (poller := self._changed.pop()).ended:
                self._check_row(poller, self._unserved[poller.run])

    def _check_row(self, poller, unserved):
        (row,) = (each for each in self._views.polling_history() if each.id == poller.id)
        start = to_datetime(unserved.backfills[0].start) if unserved.backfills else None
        wanted = poller.started_parts, self._missed[poller], len(unserved.triggers), start
        got = row.rounds, row.missed, row.triggers, row.backfill_from
        require(got == wanted, "polling history says what is served", poller, got, wanted)

    # Steps

    def on_run_created(self, run, event):
        source = event.restart_of or event.parent_id
        self._ticks[run.id] = self._ticks[source] if source else None

    def check_job(self, node, job):
        actor, is_in_round = node.actor, node.actor.opened.type == "polling_started"
        source = iteration_id(actor.id, iteration_of(node.path)) if is_in_round else actor.run.id
        tick = self._ticks[source]
        require(job.run.tick == tick, "a step has its round's tick", node, job.run.tick, tick)
        self.tally["ticks in restarts"] += bool(tick and actor.run.predecessor)


def _take_request(unserved):
    if unserved.triggers:
        return "trigger", unserved.triggers.pop(0), 0
    if not unserved.backfills:
        return None
    first = unserved.backfills[0]
    tick, first.start = first.start, first.ticks.first_from(first.start + 1)
    if first.start >= first.end:
        del unserved.backfills[0]
    return "backfill", tick, 0
