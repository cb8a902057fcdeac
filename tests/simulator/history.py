"""The simulator's own account of the committed events. It is never pruned, and never crashes."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from msgspec.structs import replace

from taskloom.events import events, plans, values
from taskloom.events.instants import SECOND
from taskloom.events.storage.log import SELECT_EVENTS, decode_event
from taskloom.events.types import Wait
from tests.simulator.places import is_within


@dataclass(eq=False)
class NodeRecord:
    actor: "ActorRecord"
    path: str
    planned: plans.Node
    reached_at: int
    wait: Wait = Wait.NODES
    detail: str = ""
    due: int | None = None
    since: int = 0  # when the latest attempt began or failed
    attempt: int = 0
    failures: int = 0
    report: object = None  # what the latest attempt gave, once it has ended
    asked: int | None = None  # the seconds of the RetryAfter that it raises
    awaited: "ActorRecord | None" = None
    child: "ActorRecord | None" = None  # the run that it started or found, awaited or not
    chose: bool = False
    ended: events.NodeEnded | None = None

    def __str__(self):
        return f"{self.planned.name} ({self.actor.id} {self.path}, waiting for {self.wait})"

    @property
    def place(self):
        return self.actor.place_of(self.path)

    @property
    def message(self):
        """Its entry in `errors`."""
        return self.ended.error and self.ended.error.message

    @property
    def is_stale(self):
        return bool(self.ended.error and self.ended.error.is_stale)


@dataclass(eq=False)
class ActorRecord:
    id: str
    opened: events.Opened
    opened_at: int
    body: plans.Nodes
    parent: NodeRecord | None = None  # of a loop or batch
    open: dict[str, NodeRecord] = field(default_factory=dict)
    closed: set[str] = field(default_factory=set)  # the paths that have ended or been skipped
    waiters: list[NodeRecord] = field(default_factory=list)
    started_parts: int = 0
    open_parts: set[int] = field(default_factory=set)
    ended_parts: Counter = field(default_factory=Counter)  # by status
    ended: events.Ended | None = None
    done: bool = False
    halted: bool = False
    halted_parts: list[str] = field(default_factory=list)  # their paths
    stopping: bool = False
    # Of a run
    plan: str = ""
    seq: int = 0  # of its creation
    began: bool = False
    earlier_inputs: list[dict] = field(default_factory=list)  # those that a debounce replaced
    paused: bool = False  # by a command aimed at this very run
    signals: Counter = field(default_factory=Counter)  # those not yet taken
    nodes: dict[tuple, NodeRecord] = field(default_factory=dict)  # by place
    predecessor: "ActorRecord | None" = None  # the run that it restarts
    successor: "ActorRecord | None" = None
    restart: object = None  # the command that made it, unless its parent did
    disturbed: bool = False  # something that the reference knows nothing of has had a say

    def __str__(self):
        return f"{self.id} ({self.opened.type})"

    @property
    def run(self):
        return self.parent.actor.run if self.parent else self

    @property
    def is_paused(self):
        return self.paused or any(node.actor.is_paused for node in self.waiters)

    def is_halted(self, path):
        parts = map(self.place_of, self.halted_parts)
        return self.halted or any(is_within(self.place_of(path), part) for part in parts)

    def place_of(self, path):
        return (*(self.parent.place if self.parent else ()), *map(int, path.split(".")))

    def node_at(self, path):
        numbers = [int(number) for number in path.split(".")]
        node = self.body[numbers[1]]
        for branch, position in zip(numbers[2::2], numbers[3::2], strict=True):
            node = node.branches[branch][position]
        return node

    def count(self, source):
        """Counts and durations are constants, or inputs that nothing overwrites."""
        return values.decode(self.run.opened.inputs[source.var] if source.var else source.value)

    def span(self, source):
        return self.count(source) * SECOND


class History:
    """A judge's method `on_TYPE` sees each event of that type before it is taken in here."""

    def __init__(self, reader, trace):
        self.actors = {}
        self.open = {}
        self.plans = {}
        self.newest = {}  # the digest of each task's plan
        self.restarts = {}  # the commands, by the id that each would give its run
        self.starts = {}  # likewise
        self.receipts = {}  # the seq of each, by its address
        self.seq = 0
        self.now = 0  # of the event in hand
        self.setbacks = 0  # how often the time has gone back between events
        self.just_ended = []
        self._reader = reader
        self._trace = trace
        self._judges = defaultdict(list)

    def consult(self, judge):
        for kind in events.concrete(events.Event):
            for name in ("on_any", f"on_{kind.type}"):
                if method := getattr(judge, name, None):
                    self._judges[kind].append(method)

    def catch_up(self):
        new = self._reader.execute(f"{SELECT_EVENTS} WHERE seq > ? ORDER BY seq", [self.seq])
        for seq, at, id, type, data in new.fetchall():
            self._trace("   ", seq, id, type, data)
            self.setbacks += at < self.now
            self.seq, self.now, event = seq, at, decode_event(seq, type, data)
            actor = self.actors.get(id) or self._introduce(id, event)
            for judge in self._judges[event.__class__]:
                judge(actor or id, event)
            if isinstance(event, events.NodeEvent):
                self._take_node_event(actor, event)
            else:
                self._take(actor, id, event)

    def open_nodes(self):
        return [node for actor in self.open.values() for node in actor.open.values()]

    def _introduce(self, id, event):
        if isinstance(event, events.RunCreated):
            run = ActorRecord(id, event, self.now, self.plans[event.plan].nodes, plan=event.plan)
            run.seq = self.seq
            run.predecessor, run.restart = self.actors.get(event.restart_of), self.restarts.get(id)
            return run
        if isinstance(event, events.Opened):
            parent = self.actors[event.parent.actor].open[event.parent.path]
            return ActorRecord(id, event, self.now, parent.planned.body, parent)
        return None

    def _take(self, actor, id, event):
        match event:
            case events.PlanStored():
                self.plans[id] = event.plan
            case events.CommandApplied():
                self.receipts[id] = self.seq
            case events.TaskRegistered():
                self.newest[event.task] = event.plan
            case events.Opened():
                self.actors[id] = self.open[id] = actor
                if actor.parent:
                    self._await(actor.parent, actor)
                elif actor.predecessor:
                    actor.predecessor.successor = actor
            case events.RunPutOff():
                actor.earlier_inputs.append(actor.opened.inputs)
                actor.opened = replace(actor.opened, inputs=event.inputs, due=event.due)
            case events.RunBegan():
                actor.began, actor.plan = True, event.plan or actor.plan
                actor.body = self.plans[actor.plan].nodes
            case events.PassStarted() | events.RoundStarted() | events.ItemStarted():
                actor.started_parts += 1
                actor.open_parts.add(event.number)
            case events.IterationEnded():
                actor.open_parts.remove(event.number)
                actor.ended_parts[event.status] += 1
            case events.Halted() if event.path:
                actor.halted_parts.append(event.path)
                actor.run.disturbed = True
            case events.Halted():
                # With one item at a time, stop_on_failure does not depend on the order of events.
                orderly = event.cause == "stop_on_failure" and actor.opened.max_running_tasks == 1
                actor.halted = True
                actor.run.disturbed |= not orderly
            case events.StopRequested():
                actor.stopping = True
            case events.RunPaused() | events.RunResumed() if event.by == id:
                actor.paused = isinstance(event, events.RunPaused)
            case events.SignalReceived():
                actor.signals[event.name] += 1
            case events.SignalTaken():
                actor.signals[event.name] -= 1
            case events.Ended():
                actor.ended = event
                actor.run.disturbed |= event.exit == "max_time" or not actor.run.began
                self.just_ended.append(self.open.pop(id))
            case events.ActorDone():
                actor.done = True

    def _take_node_event(self, actor, event):
        path = event.path
        if isinstance(event, events.NodeSkipped):
            actor.closed.add(path)
            return
        node = actor.open.get(path)
        if node is None:
            node = actor.open[path] = NodeRecord(actor, path, actor.node_at(path), self.now)
            actor.run.nodes[node.place] = node
        match event:
            case events.StepStarted():
                node.wait, node.due, node.since = Wait.STEP, event.due, self.now
                node.attempt, node.report = event.attempt, None
            case events.NodeEnded():
                self._end(node, event)
            case events.NodeStarted():
                node.wait, node.due = event.wait, event.due
                node.child = self.actors.get(event.actor)
                if event.wait is Wait.ACTOR and node.child:
                    self._await(node, node.child)
            case events.StepHeld():
                node.wait, node.due, node.detail = event.wait, event.due, event.detail
            case events.AttemptFailed():
                node.wait, node.due, node.since = Wait.RETRY, event.due, self.now
                node.failures += 1
                actor.run.disturbed |= event.error.type == "TimeoutError"
            case events.AttemptInterrupted():
                node.wait, node.due = Wait.RETRY, None
            case events.BranchChosen():
                node.wait, node.due, node.chose = Wait.NODES, None, True

    def _await(self, node, actor):
        if not getattr(node.planned, "delay", None) or actor.parent:
            node.awaited = actor
            actor.waiters.append(node)

    def _end(self, node, event):
        actor, run = node.actor, node.actor.run
        del actor.open[node.path]
        actor.closed.add(node.path)
        node.ended = event
        if node.awaited:
            node.awaited.waiters.remove(node)
        elif node.wait is Wait.LIMIT or (
            event.error and event.error.type in ("TimeoutError", "KeyConflict")
        ):
            run.disturbed = True
