"""What must be true between turns."""

from collections import Counter

from taskloom import verify
from taskloom.events.types import Status, Wait
from tests.simulator.violation import require


class Inspection:
    def __init__(self, disk, history, comparison):
        self._comparison = comparison
        self._disk = disk
        self._history = history

    def after_commit(self, endings):
        """`endings` are those that the turn announced, or None if the process died first."""
        ended, self._history.just_ended = self._history.just_ended, []
        variables = {ending.actor_id: ending.variables for ending in endings or ()}
        if endings is not None:
            announced = [(ending.actor_id, ending.event) for ending in endings]
            recorded = [(actor.id, actor.ended) for actor in ended]
            require(announced == recorded, "each end is announced once, in order", announced)
        for actor in ended:
            require(actor.done, "each actor ends once, with Done last", actor)
            if actor.opened.type == "batch_started":
                self._count_items(actor)
            elif actor.parent is None:
                self._comparison.compare(actor, variables.get(actor.id))

    def check_workers(self, workers):
        """While a process is open, its jobs and the log's running steps are the same."""
        for job in workers.running:
            told = job in workers.abandoned
            require(told == (not workers.node_of(job)), "a step is told if it is given up", job)
        under_way = {workers.node_of(job) for job in workers.running}
        for node in self._history.open_nodes():
            require(node.wait is not Wait.STEP or node in under_way, "no step is lost", node)

    def check_refused_signals(self):
        """A scheduled run may begin on a plan that was not there at the refusal."""
        for node in self._history.open_nodes():
            run = node.actor.run
            if node.wait is Wait.SIGNAL and run.plan == run.opened.plan:
                require(node.signal not in run.refused, "no node waits for a refused signal", node)

    def check_idle(self, workers, now):
        """The engine says that it has nothing to do."""
        nodes = self._history.open_nodes()
        for node in nodes:
            run = node.actor.run
            require(node.due is None or node.due > now, "a timer that is due fires", node)
            if node.wait is Wait.WORKER:
                is_pool = node.detail in workers.capacities
                busy = not workers.room(node.detail) if is_pool else workers.suspects()
                require(busy, "no step waits while a worker is free", node)
            elif node.wait is Wait.SIGNAL:
                require(not run.signals[node.signal], "a signal finds its node", node)
            elif node.wait is Wait.PAUSE:
                require(node.actor.is_paused, "only a pause holds a step as paused", node)
            elif node.wait is Wait.CODE:
                require(run.opened.task in workers.missing, "a run goes on with its code", node)
            elif node.wait is Wait.ACTOR:
                require(not node.awaited.ended, "an actor's end reaches its node", node)

    def check_waiting_on(self):
        for actor in self._history.open.values():
            if actor.parent is None:
                row = self._disk.views.entry(actor.id)
                require(row.status.is_open and row.waiting_on, "an open run says why", row)

    def check_replay(self):
        problems = verify(self._disk.path)
        require(not problems, "live views equal replayed ones", *problems)

    def _count_items(self, batch):
        total, row = len(batch.opened.items), self._disk.views.entry(batch.id)
        kept = {*batch.opened.kept, *map(str, batch.intact)}
        unreached = [str(number) in kept for number in range(batch.started_parts, total)]
        ends = (Status.SUCCEEDED if is_kept else Status.SKIPPED for is_kept in unreached)
        expected = batch.ended_parts + Counter(ends)
        listed = Counter(item.status for item in self._disk.views.items(batch.id))
        counted = Counter(SUCCEEDED=row.succeeded, FAILED=row.failed, ABORTED=row.aborted)
        counted[Status.SKIPPED] = row.total - row.executed
        adds_up = listed == expected == counted and listed.total() == total
        require(adds_up, "item counts add up", batch, listed, counted, expected)
