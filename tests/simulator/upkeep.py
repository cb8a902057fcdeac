"""Makes up the commands that ask a poller for rounds, and those of durable subscribers."""

from taskloom.actors.system.commands import DropSubscriber, RequestRounds, Subscribe
from taskloom.events.instants import SECOND
from taskloom.events.ticks import Request
from tests.simulator.schedules import Cron, Every
from tests.simulator.tasks import POLLER

_NAMES = "alerts", "audit"


class Upkeep:
    def __init__(self, random, history, deployment, subscribers):
        self._random, self._history = random, history
        self._deployment, self._subscribers = deployment, subscribers

    def trigger(self, now):
        return self._request(Request(now))

    def backfill(self, now):
        """Of a few ticks, often round the change of the clocks, and from or to a tick itself."""
        pick, node = self._random.choice, self._deployment.tasks[POLLER].nodes[-1]
        every = node.every if isinstance(node.every, int) else 3
        ticks = Cron(node.cron, node.tz) if node.cron else Every(every * SECOND, now)
        end = start = (
            pick([now, self._deployment.clock_change]) - pick([0, 1, 30, 70, 3_600]) * SECOND
        )
        for _ in range(self._random.randint(0, 4)):
            end = ticks.first_from(end + 1)
        return self._request(Request(start, end + pick([0, 0, 1])))

    def _request(self, request):
        """Also of a run whose start has yet to be carried out."""
        runs = [id for id, start in self._history.starts.items() if start.task == POLLER][-1:]
        for run in self._history.open.values():
            if not run.parent and run.opened.task == POLLER:
                runs += [run.id] * (1 if run.stopping else 5)
        return RequestRounds(self._random.choice(runs), request) if runs else None

    def subscribe(self, now):
        return Subscribe(self._random.choice(_NAMES))

    def hear(self, now):
        """It may be news from a subscriber that was slow, or has been dropped."""
        if ends := self._subscribers.ends[-6:]:
            return Subscribe(self._random.choice(_NAMES), self._random.choice(ends)[0])
        return None

    def drop_subscriber(self, now):
        return DropSubscriber(self._random.choice(_NAMES))

    def releases(self):
        """After these, no subscriber holds anything back."""
        return [
            self._random.choice([DropSubscriber(name), Subscribe(name, self._history.seq)])
            for name in self._subscribers.places
        ]
