"""Where the actors live: it loads them, holds their mail, and is their context."""

import heapq
import itertools
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from taskloom.actors.context import ChildOrder, Job, ParentScope, WaitReason
from taskloom.actors.messages import Do, Message, Notice, outcome_messages
from taskloom.actors.system import loading, restarts, run_factory
from taskloom.actors.system.limiter import Limiter
from taskloom.actors.system.loader import Loader
from taskloom.actors.system.run_factory import NewRun
from taskloom.actors.system.scheduler import StepScheduler
from taskloom.actors.system.store_protocol import Store
from taskloom.actors.task_run import TaskRun
from taskloom.actors.walk.nodes.repeat import RepeatHandler
from taskloom.actors.walk.nodes.step import StepHandler
from taskloom.actors.walk.walker import Walker
from taskloom.events import tracing
from taskloom.events.errors import DamagedEvent, NotFound
from taskloom.events.events import Ended, Event, RunCreated, SlotsFreed, SlotsKept, Trace
from taskloom.events.ids import Ids, signal_queue
from taskloom.events.instants import NEVER, Instant
from taskloom.events.limits import Allowances
from taskloom.events.plans import Parameters, Plan
from taskloom.events.storage.log import Stored
from taskloom.events.types import Address, Wait
from taskloom.events.values import Value

CANNOT_LOAD = (DamagedEvent, NotFound, AssertionError, LookupError)

_EVENTS_A_TURN = 1_000
_ACTORS_IN_MEMORY = 500
_BYTES_IN_MEMORY = 64 * 2**20


class Ending(Struct):
    actor_id: str
    kind: str
    task: str
    run_id: str
    event: Ended
    variables: dict[str, Value]

    def notices(self) -> tuple[Notice, Notice]:
        about = {"kind": self.kind, "task": self.task, "run_id": self.run_id}
        return outcome_messages(self.event, sender=self.actor_id, **about)


class Host:
    def __init__(self, store: Store, scheduler: StepScheduler, ids: Ids) -> None:
        self.store = store
        self.scheduler = scheduler
        self.limiter = Limiter(store)
        self.ids = ids
        self.now: Instant = 0
        self.events: list[tuple[str, Event]] = []  # of this turn, with their actors
        self.recorded = 0  # how many, which stays known after the commit
        self.earliest_timer = NEVER  # of those set in this turn
        self.endings: list[Ending] = []  # of this turn
        self.spans: list[Callable[[], None]] = []  # of this turn: each is ended once it commits
        self._live: dict[str, Walker] = {}
        self._idle: dict[str, Walker] = {}  # dropped at the next eviction, unless used before it
        self.loader = Loader(store.log)
        self._mail: deque[tuple[str, Message]] = deque()
        self._deferred: list[tuple[int, int, str, Message]] = []  # a heap
        self._deferrals = itertools.count()
        self._crowded_at = _ACTORS_IN_MEMORY
        self._traffic_at_eviction = 0

    # For the engine

    def begin_turn(self, now: Instant) -> None:
        self.now, self.recorded, self.earliest_timer, self.endings = now, 0, NEVER, []
        self.events, self.spans = [], []
        self.loader.begin_share()

    def launch(self, run: str | NewRun, new_id: str = "", *, do: bool = True) -> str:
        """Gives the id of the run, having created it if it is new. Without `do`, it awaits Do."""
        if isinstance(run, str):
            return run
        id, created = new_id or self.ids.new(), run.created
        if tracing.is_on():
            created = replace(created, trace=self.mark_start(id, created))
        actor = self._adopt(TaskRun(id, created, self.store.log.plan))
        actor.known_digests = run.digests
        for event in (created, *run.signals):
            actor.record(event)
        if do:
            self.send(actor.id, Do())
        return actor.id

    def actor(self, actor_id: str) -> Walker:
        """An open actor."""
        if actor := self._live.get(actor_id):
            return actor
        idle = self._idle.pop(actor_id, None)
        return self._adopt(idle or self.loader.load(actor_id, self.actor, at_once=True))

    def is_loaded(self, actor_id: str) -> bool:
        return actor_id in self._live or actor_id in self._idle

    def is_ready(self, actor_id: str) -> bool:
        """Whether it is in memory, with any parent that is to be loaded before it is woken."""
        if (actor := self._in_memory(actor_id)) and parent_to_load(actor):
            return all(map(self.is_loaded, self._parents_of(actor)))
        return actor is not None

    def load_ahead(self, actor_id: str) -> Walker:
        """Like `actor`, but it may raise TurnIsFull.

        What a loop or batch is inside comes first, since its own first event may fill a turn.
        """
        entry = self.store.entry(actor_id)
        if entry and entry.run_id != actor_id and entry.parent_id:
            self.load_ahead(entry.parent_id)
        if self.is_loaded(actor_id):
            return self.actor(actor_id)
        return self._adopt(self.loader.load(actor_id, self.actor, at_once=False))

    def suspects_in(self, actor_id: str) -> int:
        """Of its running steps. One that cannot be loaded is found faulty by its next message."""
        with suppress(*CANNOT_LOAD):
            nodes = self.actor(actor_id).progress.open.values()
            return sum(isinstance(node, StepHandler) and node.is_running_suspect for node in nodes)
        return 0

    def keep_slots(self, job: Job) -> None:
        """For as long as it really runs, whatever becomes of its node."""
        keeper = _keeper(job)
        if not self.scheduler.closed and not self.store.limits.holds(keeper, job.limits[0]):
            self.record(keeper.actor, SlotsKept(run_id=job.run_id, limits=job.limits))

    def free_kept_slots(self, job: Job | None = None) -> None:
        """With no job, all of them: attempts do not outlive their runtime."""
        if job is None:
            for keeper in self.store.limits.given_up():
                self.record(keeper, SlotsFreed())
        elif self.store.limits.holds(_keeper(job), job.limits[0]):
            self.record(_keeper(job).actor, SlotsFreed())

    def unload(self, actor_id: str) -> None:
        self._live.pop(actor_id, None)

    def evict(self) -> None:
        """Between turns: once memory is crowded, drops the actors that have only been waiting.

        A message cannot wait for a load, so the parents of those that may soon send one stay too.
        """
        traffic = self.store.log.traffic
        added = traffic - self._traffic_at_eviction
        if len(self._live) < self._crowded_at and added < _BYTES_IN_MEMORY:
            return
        active = {job.run_id for job in self.scheduler.running.values()}
        pinned: list[str] = []
        for actor in self._live.values():
            if actor.run_id in active or actor.is_slow_to_load():
                pinned.append(actor.id)
                if actor.run_id in active or actor.id != actor.run_id:
                    pinned += self._parents_of(actor)
        older, self._idle, self._live = self._idle, self._live, {}
        for id in pinned:
            if kept := self._idle.pop(id, None) or older.get(id):
                self._live[id] = kept
        self._crowded_at = max(_ACTORS_IN_MEMORY, 2 * len(self._live))
        self._traffic_at_eviction = traffic

    def forget(self) -> None:
        """Drops all state. The log has what was committed."""
        self._live.clear()
        self._idle.clear()
        self.loader.forget()
        self._mail.clear()
        self._deferred.clear()

    def _in_memory(self, actor_id: str) -> Walker | None:
        return self._live.get(actor_id) or self._idle.get(actor_id)

    def _parents_of(self, actor: Walker) -> Iterator[str]:
        """Outwards, up to the first that is a run or is not in memory."""
        if parent := actor.first_event.parent:
            yield parent.actor
            if (outer := self._in_memory(parent.actor)) and outer.id != outer.run_id:
                yield from self._parents_of(outer)

    def _adopt(self, actor: Walker) -> Walker:
        actor.context = self
        self._live[actor.id] = actor
        return actor

    def run(self, run_id: str) -> TaskRun:
        run = self._live.get(run_id) or self.actor(run_id)
        assert isinstance(run, TaskRun)
        return run

    # For the actors: see ActorContext

    @property
    def busy(self) -> bool:
        return self.recorded >= _EVENTS_A_TURN

    @property
    def seq(self) -> int:
        return self.store.log.appended

    def record(self, actor_id: str, event: Event) -> None:
        self.events.append((actor_id, event))  # first, so it is blamed if it fills the disk
        self.recorded += 1
        self.store.append(self.now, actor_id, event)
        due = getattr(event, "due", None)
        if due is not None and due < self.earliest_timer:
            self.earliest_timer = due

    def send(self, to: str, message: Message) -> None:
        self._mail.append((to, message))

    def defer(self, order: int, to: str, message: Message) -> None:
        heapq.heappush(self._deferred, (order, next(self._deferrals), to, message))

    def waiting_for_signal(self, run_id: str, name: str, match: str) -> Address | None:
        first = self.store.queue(Wait.SIGNAL, signal_queue(run_id, name, match), 1)
        return Address(first[0].actor, first[0].path) if first else None

    def announce(self, actor_id: str, ended: Ended) -> None:
        actor = self._live.pop(actor_id)
        task, variables = actor.run.task, actor.variables.own
        self.endings.append(Ending(actor_id, actor.kind, task, actor.run_id, ended, variables))

    def mark_start(self, id: str, run: RunCreated, *, is_round: bool = False) -> Trace:
        if not tracing.is_on():
            return {}
        trace, end = tracing.mark_start(id, run.task, run.trace, is_round=is_round)
        self.spans.append(end)
        return trace

    def spawn(self, scope: ParentScope) -> str:
        return self._adopt(loading.nested(self.ids.new(), scope)).id

    def child(self, order: ChildOrder) -> str:
        wanted = run_factory.child(self.store, order, self.now)
        new_prefix = self.ids.new() if order.new_keys else None
        run = restarts.take_up(self.store, order.redo, wanted, new_prefix) if order.redo else None
        return self.launch(run or run_factory.keyed(self.store, wanted) or NewRun(wanted), do=False)

    def newest_plan(self, task: str) -> str | None:
        return self.store.plan_of(task)

    def plan_of(self, run_id: str) -> Plan:
        return self.store.log.plan(self.run(run_id).plan)

    def parameters(self, plan: Plan) -> Parameters:
        return run_factory.parameters_of(self.store, plan)

    def parameters_of(self, run_id: str, name: str) -> Collection[str]:
        plan = self.plan_of(run_id)
        newest = self.store.log.plan(self.store.plan_of(plan.task) or self.run(run_id).plan)
        return [*newest.parameters.get(name, ()), *plan.parameters.get(name, ())]

    def admit(self, job: Job, *, queued: bool) -> WaitReason | None:
        return self.scheduler.admit(job, queued=queued)

    def may_take(self, holder: Address, allowances: Allowances) -> bool:
        return self.limiter.allows(holder, allowances, self.now, closed=self.scheduler.closed)

    def abandon(self, address: Address) -> None:
        if (job := self.scheduler.abandon(address)) and job.limits:
            self.keep_slots(job)

    def running_suspects(self) -> int:
        return len(self.scheduler.suspects)

    def hung_threads(self) -> int:
        return len(self.scheduler.hung)

    def is_running(self, address: Address) -> bool:
        return address in self.scheduler.running

    def paused_by(self, run_id: str) -> Collection[str]:
        return self.run(run_id).paused_by

    def was_paused(self, run_id: str) -> bool:
        entry = self.store.entry(run_id)
        return bool(entry and entry.pauses)

    def history(self, actor_id: str, *, whole: bool = False) -> Iterator[Stored]:
        log = self.store.log
        return log.history(actor_id) if whole else loading.history(log, actor_id)

    def pages(self, actor_id: str, size: int, type: str = "") -> Iterator[tuple[list[Event], int]]:
        return self.store.log.pages(actor_id, size, type)


def parent_to_load(actor: Walker) -> str | None:
    """That of a child run, unless it stands at a loop or batch: those may be woken without end."""
    if not (isinstance(actor, TaskRun) and actor.run.parent):
        return None
    latest = next(reversed(actor.progress.open.values()), None)
    return None if isinstance(latest, RepeatHandler) else actor.run.parent.actor


def _keeper(job: Job) -> Address:
    return Address(f"{SlotsKept.PREFIX}{job.address}")
