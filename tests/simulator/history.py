"""The simulator's own account of the committed events. It is never pruned, and never crashes."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from taskloom.events import events, plans, values
from taskloom.events.instants import SECOND
from taskloom.events.storage.log import SELECT_EVENTS, decode_event
from taskloom.events.storage.parts import PartReader
from taskloom.events.types import Status, Wait
from tests.simulator.places import is_within

_UNDO = plans.Undo(name="undo", branches=())
_BY_THE_PLAN = "race", "stop_on_failure", "timeout"


class Halt(NamedTuple):
    path: str  # empty for the whole actor
    cause: str
    seq: int


@dataclass(eq=False)
class NodeRecord:
    actor: "ActorRecord"
    path: str
    planned: plans.Node
    reached_at: int
    seq: int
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
    has_branches: bool = False  # it is a group that has begun to walk them
    match: str = ""
    outcome: dict | None = None  # that an Always has given its nodes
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

    @property
    def counts_as_failed(self):
        """To the list that it is in."""
        has_failed = self.ended.error and self.ended.status is not Status.ABORTED
        return bool(has_failed and (self.is_stale or self.planned.on_failure != "ignore"))

    @property
    def is_cut(self):
        """Its timeout has aborted it, or a command that was aimed at it."""
        halts = self.actor.halts_of(self.path)
        return bool(halts) and halts[0].path == self.path and halts[0].cause in ("timeout", "abort")

    @property
    def is_undo(self):
        return self.path in self.actor.undos

    @property
    def is_first(self):
        """It is the Undo with which a restart from a node begins."""
        return self.path == "0.-1"

    @property
    def is_cleaning_up(self):
        """It is a clean-up, or has one open inside it."""
        inside = [n for n in self.actor.open.values() if is_within(n.place, self.place)]
        return any(
            isinstance(node.planned, plans.Cleanup)
            or (node.awaited and node.awaited.is_cleaning_up)
            for node in inside
        )

    @property
    def signal(self):
        return self.planned.name, self.match


@dataclass(eq=False)
class ActorRecord:
    id: str
    opened: events.Opened
    opened_at: int
    body: plans.Nodes
    parent: NodeRecord | None = None  # of a loop or batch
    open: dict[str, NodeRecord] = field(default_factory=dict)
    reached: dict[str, NodeRecord] = field(default_factory=dict)
    closed: dict[str, int] = field(default_factory=dict)  # the seq of each path's end or skipping
    undos: dict[str, plans.Step] = field(default_factory=dict)  # which no plan has at their paths
    waiters: list[NodeRecord] = field(default_factory=list)
    intact: dict = field(default_factory=dict)  # of a batch. `opened` gets its other lots
    started_parts: int = 0
    open_parts: set[int] = field(default_factory=set)
    ended_parts: Counter = field(default_factory=Counter)  # by status
    part_ends: dict[int, events.IterationEnded] = field(default_factory=dict)
    ended: events.Ended | None = None
    done: bool = False
    halted: bool = False
    halts: list[Halt] = field(default_factory=list)
    stopping: bool = False
    # Of a run
    plan: str = ""
    seq: int = 0  # of its creation
    began: bool = False
    earlier_inputs: list[dict] = field(default_factory=list)  # those that a debounce replaced
    paused: bool = False  # by a command aimed at this very run
    let_go: set = field(default_factory=set)  # the runs whose pauses an abort has lifted from it
    starter: NodeRecord | None = None  # the Child that it was made for
    signals: Counter = field(default_factory=Counter)  # those not yet taken, by name and match
    actors: dict[tuple, "ActorRecord"] = field(default_factory=dict)  # its loops and batches
    undone: list[tuple] = field(default_factory=list)  # the places, as `undoing` finds them
    refused: set = field(default_factory=set)  # the signals, by name and match
    was_cut: bool = False  # timing has had a say, in a way that the reference takes from the log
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
        return bool(self.pausers())

    def pausers(self):
        inherited = {id for node in self.waiters for id in node.actor.pausers()}
        return inherited - self.let_go | ({self.id} if self.paused else set())

    @property
    def is_cleaning_up(self):
        return any(node.is_cleaning_up for node in self.open.values())

    def is_halted(self, path):
        return bool(self.halts_of(path))

    def halts_of(self, path):
        """Those that reach a node or list. Only force reaches into a clean-up."""
        halts = [each for each in self.halts if f"{path}.".startswith(f"{each.path}.".lstrip("."))]
        cleanup = self.cleanup_round(path) if halts else ""
        return [h for h in halts if not cleanup or h.cause == "force" or len(h.path) > len(cleanup)]

    def cleanup_round(self, path):
        """The path of the innermost Undo or Always that it is, or is in."""
        numbers = path.split(".")
        outwards = (".".join(numbers[:end]) for end in range(len(numbers) // 2 * 2, 0, -2))
        return next((p for p in outwards if isinstance(self.node_at(p), plans.Cleanup)), "")

    def place_of(self, path):
        return (*(self.parent.place if self.parent else ()), *map(int, path.split(".")))

    def node_at(self, path):
        if path in self.undos:
            return self.undos[path]
        numbers = [int(number) for number in path.split(".")]
        node = self.body[numbers[1]] if numbers[1] >= 0 else _UNDO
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

    def __init__(self, disk, trace):
        self.actors = {}
        self.open = {}
        self.plans = {}
        self.parameters = {}  # of each function, since no two have the same name
        self.newest = {}  # the digest of each task's plan
        self.restarts = {}  # the commands, by the id that each would give its run
        self.starts = {}  # likewise
        self.commands = {}  # of this turn, by the seq of the first event that each could cause
        self.receipts = {}  # the seq of each, by its address
        self.seq = 0
        self.now = 0  # of the event in hand
        self.setbacks = 0  # how often the time has gone back between events
        self.just_ended = []
        self._undos = {}  # by name
        self._disk, self._parts = disk, PartReader(disk.reader)
        self._trace = trace
        self._judges = defaultdict(list)

    def consult(self, judge):
        for kind in events.concrete(events.Event):
            for name in ("on_any", f"on_{kind.type}"):
                if method := getattr(judge, name, None):
                    self._judges[kind].append(method)

    @property
    def command(self):
        """The one that caused the event in hand."""
        return self.commands[self.seq]

    def source_of(self, run):
        """The run that it inherits from, if no start made it."""
        parent = self.actors.get((run.opened.parent_id or "").partition(".")[0])
        return parent.run if parent else run.predecessor or self.actors[run.opened.follows]

    def catch_up(self):
        new = self._disk.reader.execute(f"{SELECT_EVENTS} WHERE seq > ?", [self.seq]).fetchall()
        new += [row for row in self._disk.writer.deleted if row[0] > self.seq]
        for seq, at, id, type, data in sorted(new):
            self._trace("   ", seq, id, type, data)
            self.setbacks += at < self.now
            self.seq, self.now, event = seq, at, decode_event(seq, type, self._parts.fill(data))
            actor = self.actors.get(id) or self._introduce(id, event)
            if (
                isinstance(event, events.NodeWaits | events.NodeSkipped)
                and event.name in self._undos
            ):
                actor.undos[event.path] = self._undos[event.name]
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
                self.parameters |= event.plan.parameters
                undos = (getattr(node, "undo", None) for node in plans.descend(event.plan.nodes))
                self._undos |= {undo.name: undo for undo in undos if undo}
            case events.CommandApplied():
                self.receipts[id] = self.seq
            case events.TaskRegistered():
                self.newest[event.task] = event.plan
            case events.Opened():
                self.actors[id] = self.open[id] = actor
                if actor.parent:
                    self._await(actor.parent, actor)
                    actor.run.actors[actor.parent.place] = actor
                elif actor.predecessor:
                    actor.predecessor.successor = actor
            case events.ItemsQueued():
                items, kept = actor.opened.items + event.items, actor.opened.kept | event.kept
                actor.opened = replace(actor.opened, items=items, kept=kept, more=event.more)
                actor.intact |= event.intact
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
                actor.part_ends[event.number] = event
            case events.Halted():
                self._halt(actor, event)
            case events.StopRequested():
                actor.stopping = True
            case events.RunPaused() | events.RunResumed() if event.by == id:
                actor.paused = isinstance(event, events.RunPaused)
            case events.RunResumed() if actor.halted:
                actor.let_go.add(event.by)
            case events.RunPaused():
                actor.let_go.discard(event.by)
            case events.SignalReceived():
                actor.signals[event.name, event.match] += 1
            case events.SignalTaken():
                actor.signals[event.name, event.match] -= 1
            case events.Ended():
                actor.ended = event
                actor.run.disturbed |= event.exit == "max_time" or not actor.run.began
                self.just_ended.append(self.open.pop(id))
            case events.ActorDone():
                actor.done = True

    def _halt(self, actor, event):
        actor.halts.append(Halt(event.path, event.cause, self.seq))
        actor.halted |= not event.path
        is_passed_on = (
            not event.path and actor.parent and actor.parent.actor.is_halted(actor.parent.path)
        )
        actor.run.disturbed |= event.cause == "force" or not (
            event.cause in _BY_THE_PLAN or is_passed_on
        )
        # With one item at a time, stop_on_failure does not depend on the order of events.
        stops_batch = event.cause == "stop_on_failure" and not event.path
        actor.run.was_cut |= not (stops_batch and actor.opened.max_running_tasks == 1)

    def _take_node_event(self, actor, event):
        path = event.path
        if group := actor.open.get(path.rsplit(".", 2)[0]):
            group.has_branches = True
        if isinstance(event, events.NodeSkipped):
            actor.closed[path] = self.seq
            return
        node = actor.open.get(path)
        if node is None:
            node = NodeRecord(actor, path, actor.node_at(path), self.now, self.seq)
            actor.open[path] = actor.reached[path] = actor.run.nodes[node.place] = node
        match event:
            case events.StepStarted():
                node.wait, node.due, node.since = Wait.STEP, event.due, self.now
                node.attempt, node.report = event.attempt, None
            case events.NodeEnded():
                self._end(node, event)
            case events.NodeStarted():
                node.wait, node.due = event.wait, event.due
                node.child, node.match = self.actors.get(event.actor), event.match
                if node.child and node.child.seq == self.seq - 1 - node.child.signals.total():
                    node.child.starter = node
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
                node.has_branches = True
            case events.DeadlinePassed():
                node.due = None

    def _await(self, node, actor):
        if not getattr(node.planned, "delay", None) or actor.parent:
            node.awaited = actor
            actor.waiters.append(node)

    def _end(self, node, event):
        actor, run = node.actor, node.actor.run
        del actor.open[node.path]
        actor.closed[node.path] = self.seq
        node.ended = event
        if node.awaited:
            node.awaited.waiters.remove(node)
        elif node.has_branches and not event.kept:
            pass
        elif node.wait is Wait.LIMIT or (
            event.error and event.error.type in ("TimeoutError", "KeyConflict")
        ):
            run.disturbed = True
