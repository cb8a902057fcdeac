"""Every type of event. Together they are the log's format, so a name or default never changes.

A `path` says where in an actor a node is. Its numbers alternate between a list of nodes and a
position in that list: "0.2" is the third node of a run, "17.0" the first node of item, pass or
round 17, and "0.2.1.0" the first node in the second branch of "0.2".
"""

from typing import ClassVar, Literal, TypeAlias

from msgspec import Struct, field

from taskloom.events.effects import Effects
from taskloom.events.instants import Instant, Span
from taskloom.events.limits import Allowances, Bounds, Rate
from taskloom.events.plans import Plan
from taskloom.events.ticks import Requests, RoundCause, Tick
from taskloom.events.types import Address, Error, Principal, Status, Wait
from taskloom.events.values import NULL, Value

Trace: TypeAlias = dict[str, str]  # W3C Trace Context headers
Cause: TypeAlias = Literal[
    "abort", "force", "timeout", "max_time", "race", "stop_on_failure", "too_large"
]

ITEMS_A_ROW = 32  # of the table under the `items` view


class Event(Struct, kw_only=True, omit_defaults=True, gc=False):
    type: ClassVar[str]


# The log as a whole


class PlanStored(Event):
    type = "plan_stored"
    plan: Plan


class TaskRegistered(Event):
    type = "task_registered"
    task: str
    plan: str


class Sent(Struct, frozen=True, gc=False):
    """A client's command, for people."""

    run_id: str
    words: str
    at: Instant


class CommandApplied(Event):
    """A command from the inbox took effect, or was refused with `error`."""

    type = "command_applied"
    result: str | bool | int | list[str] | None = None
    error: Error | None = None
    sent: Sent | None = None


class LogPruned(Event):
    """Restates the counts that the dropped events had added to."""

    type = "log_pruned"
    counts: dict[str, dict[str, int]] = {}


class ClockSet(Event):
    """The wall clock has moved `by` that much, and so have all the times that are not on it."""

    type = "clock_set"
    by: Span
    behind: Span = 0  # how far it has been set back in all
    until: Instant = 0  # the time from which it was


# Durable subscribers


class SubscriberEvent(Event):
    PREFIX: ClassVar = "subscriber:"  # before its name, as the `actor`


class Subscribed(SubscriberEvent):
    type = "subscribed"


class NoticesHeard(SubscriberEvent):
    type = "notices_heard"
    seq: int  # of the last end


class SubscriberDropped(SubscriberEvent):
    type = "subscriber_dropped"


# Limits


class LimitRegistered(Event):
    type = "limit_registered"
    name: str
    bounds: Bounds
    per: str = ""


class LimitSet(Event):
    """Those of these bounds that are given stand in for the registered ones."""

    type = "limit_set"
    name: str
    bounds: Bounds = Bounds()


class SlotsKept(Event):
    """An attempt goes on running, though its node may end. It is recorded under its own name."""

    PREFIX: ClassVar = "attempt:"

    type = "slots_kept"
    run_id: str
    limits: Allowances


class SlotsFreed(Event):
    """That attempt has ended."""

    type = "slots_freed"


# How an actor begins


class Kept(Struct, omit_defaults=True, gc=False):
    """What a restart keeps of one node or item."""

    succeeded: bool = False
    value: Value = NULL
    writes: dict[str, Value] = {}
    actor: str | None = None
    choice: bool | None = None
    error: Error | None = None  # a failure that stands
    read: dict[str, str] = {}  # a digest of each variable that it read
    key: str | None = None  # its idempotency key, if it was at another path or under other keys
    new_keys: bool = False  # for what is left of `actor`, which was in an item that has changed
    effects: Effects = ()
    undone: tuple[int, ...] = ()  # the effects of `actor` that are gone, by their `seq`
    outdated: bool = False  # `actor` walked other nodes than those that are here now


class Opened(Event, kw_only=True):
    """The first event of an actor."""

    parent: Address | None = None  # the node that waits for it
    # The run or round that it is pruned with, if not itself
    retention_group: str | None = field(default=None, name="unit")
    # The actor whose idempotency keys it takes over
    key_prefix: str | None = field(default=None, name="lineage")
    kept: dict[str, Kept] = {}


class RunCreated(Opened, kw_only=True):
    type = "run_created"
    task: str
    plan: str
    release: str
    inputs: dict[str, Value] = {}
    principal: Principal | None = None
    key: str | None = None
    mode: Literal["execution", "design"] = "execution"
    parent_id: str | None = None  # the run or round that started it
    due: Instant | None = None
    delayed: bool = False  # `due` came from a delay, and is not a time on the wall
    restart_of: str | None = None
    from_node: str | None = None
    fingerprint: str | None = None  # of a polling task's inputs and principal
    follows: str | None = None  # the polling run that it takes over from
    ancestry: dict[str, Span] = {}  # tasks above it, with the delays since, while under an hour
    priority: int = 0
    debounced: bool = False  # until it begins, a start under its key may put it off
    meaning: str | None = None  # under `takes=`: equal for starts that differ only in defaults
    effects: Effects = ()  # those of the run that it restarts, which it undoes before all else
    parent_cleans_up: bool = False
    labels: dict[str, str] = {}
    tick: Tick | None = None  # of the round that it descends from
    trace: Trace = {}  # of the span that marks its start


class RunPutOff(Event):
    """A later start under its key has given a debounced run its inputs and its time."""

    type = "run_put_off"
    due: Instant
    inputs: dict[str, Value] = {}
    meaning: str | None = None


class RunBegan(Event):
    type = "run_began"
    carried: dict[str, Value] = {}
    plan: str | None = None  # a newer one than it was scheduled with
    limits: Allowances = ()


class LoopStarted(Opened, kw_only=True):
    type = "loop_started"
    first: int = 1
    last: int | None = None
    deadline: Instant | None = None


class PollingStarted(Opened, kw_only=True):
    type = "polling_started"
    every: Span | None = None


class BatchStarted(Opened, kw_only=True):
    type = "batch_started"
    items: list[Value] = []
    more: bool = False  # ItemsQueued follows
    inputs: dict[str, Value] = {}
    max_running_tasks: int = 1
    rate: Rate | None = None
    tolerated: int | None = None  # how many items may fail
    redo: Kept | None = None  # the batch that it restarts. Then ItemsQueued has all the items
    item_key_prefixes: dict[int, str] = field(default_factory=dict, name="item_lineages")

    def first_lot(self) -> "ItemsQueued":
        """Only in format 1 has it anything of a restart's."""
        return ItemsQueued(0, self.items, self.more, self.kept, self.item_key_prefixes)


class ItemsQueued(Event):
    """The next items, with what a restart keeps of them. None starts until the last are queued."""

    type = "items_queued"
    first: int  # a multiple of ITEMS_A_ROW
    items: list[Value]
    more: bool = False
    kept: dict[str, Kept] = {}
    # For the items that a restart found changed
    item_key_prefixes: dict[int, str] = field(default_factory=dict, name="item_lineages")
    # The results of the items that are kept node by node, and have nothing to do again
    intact: dict[int, Value] = {}


# Passes, rounds and items


class Checkpoint(Event, kw_only=True):
    """Holds what a loop or batch has come to, so that loading it skips events before."""

    number: int
    writes: dict[str, Value] = {}
    due: Instant | None = None


class IterationEnded(Event, kw_only=True):
    number: int
    status: Status = Status.SUCCEEDED
    error: Error | None = None


class PassStarted(Checkpoint, kw_only=True):
    type = "pass_started"
    after_effects: bool = False  # an earlier pass has ended with some


class PassEnded(IterationEnded, kw_only=True):
    type = "pass_ended"
    effects: Effects = ()


class TickAwaited(Checkpoint, kw_only=True):
    type = "tick_awaited"
    error: Error | None = None  # of the round before, which may have been pruned
    cause: RoundCause = "schedule"  # of that round
    succeeded_at: Instant = 0  # when one last did, if not that one
    requests: Requests = ()
    tick: Instant | None = None  # if `due` is for one of those

    def last_success(self, at: Instant) -> Instant:
        """Zero if there has been none. Backfill rounds do not count."""
        has_just = self.number and not self.error and self.cause != "backfill"
        return at if has_just else self.succeeded_at


class TicksMissed(Event):
    """They are further back than `catch_up` reaches."""

    type = "ticks_missed"
    missed: int
    due: Instant


class RoundsRequested(Event):
    """All the triggers and backfills that wait from now on. A run keeps them until it polls."""

    type = "rounds_requested"
    requests: Requests


class RoundStarted(Event):
    type = "round_started"
    number: int
    next_tick: Instant
    missed: int = 0
    tick: Instant | None = None  # format 1 has none
    cause: RoundCause = "schedule"
    requests: Requests = ()  # those that are left
    trace: Trace = {}


class RoundEnded(IterationEnded):
    type = "round_ended"


class ItemStarted(Event):
    type = "item_started"
    number: int
    kept: bool = False  # a restart has its result, so the batch's rate does not count it


class ItemsPassed(Checkpoint):
    """Every item before `number` has ended. The effects of all that have are handed on."""

    type = "items_passed"
    failures: int = 0  # of all the items so far
    first_failure: Error | None = None


class ItemEnded(IterationEnded, kw_only=True):
    type = "item_ended"
    value: Value = NULL


# Nodes


class NodeEvent(Event):
    path: str


class NodeWaits(NodeEvent):
    """Says what a node waits for from now on. Only a node's first event has a name and kind."""

    name: str = ""
    kind: str = "step"
    due: Instant | None = None


class NodeStarted(NodeWaits):
    type = "node_started"
    wait: Wait = Wait.NODES
    actor: str | None = None
    limits: Allowances = ()  # those that it waits for, or else holds
    match: str = ""  # that of the signal that it waits for


class StepStarted(NodeWaits):
    type = "step_started"
    attempt: int = 1
    limits: Allowances = ()


class StepHeld(NodeWaits):
    type = "step_held"
    wait: Wait = Wait.WORKER
    detail: str = ""
    cleared: bool = False  # a suspect that was waiting when the process died again
    limits: Allowances = ()  # those that it waits for, or holds while it waits for a worker


class AttemptFailed(NodeEvent):
    """Another attempt follows at `due`."""

    type = "attempt_failed"
    error: Error
    due: Instant


class AttemptInterrupted(NodeEvent):
    """With `suspect`, the step was running in a process when that died, `among` that many."""

    type = "attempt_interrupted"
    reason: str
    suspect: bool = False
    among: int = 1


class BranchChosen(NodeEvent):
    type = "branch_chosen"
    choice: bool


class DeadlinePassed(NodeEvent):
    """The node has no timer from now on, though its clean-up may keep it open."""

    type = "deadline_passed"


class EffectsGathered(NodeEvent):
    """A batch has handed on those of its latest items. They are the node's too, once it ends."""

    type = "effects_gathered"
    effects: Effects


class NodeEnded(NodeEvent):
    type = "node_ended"
    status: Status = Status.SUCCEEDED
    value: Value = NULL
    error: Error | None = None
    writes: dict[str, Value] = {}  # the variables that it set, other than its `into`
    kept: bool = False
    effects: Effects = ()


class NodeSkipped(NodeEvent):
    type = "node_skipped"
    name: str
    kind: str = "step"


# What an actor is told


class TimerSet(Event):
    """Replaces the actor's own timer, or clears it."""

    type = "timer_set"
    due: Instant | None = None


class ActorHeld(Event):
    """In place of its timer: a run may not begin yet, or a batch not start its next item."""

    type = "actor_held"
    wait: Wait = Wait.LIMIT
    limits: Allowances = ()
    carried: dict[str, Value] = {}  # from the poller that it follows


class Halted(Event):
    """The actor, or its part at `path`, starts nothing more, and aborts what it has open."""

    type = "halted"
    cause: Cause
    path: str = ""


class StopRequested(Event):
    type = "stop_requested"


class RunPaused(Event):
    type = "run_paused"
    by: str


class RunResumed(Event):
    type = "run_resumed"
    by: str


class RunJoined(Event):
    """One more node waits for this run."""

    type = "run_joined"
    by: Address


class SignalReceived(Event):
    type = "signal_received"
    name: str
    value: Value = NULL
    key: str | None = None
    match: str = ""
    returned: bool = False  # by a branch that had taken it, and has lost its race


class SignalTaken(Event):
    type = "signal_taken"
    name: str
    match: str = ""


class FaultFound(Event):
    type = "fault_found"
    error: Error


class FaultCleared(Event):
    type = "fault_cleared"


# How an actor ends: one outcome, then done


class Ended(Event, kw_only=True):
    status: Status
    value: Value = NULL
    error: Error | None = None
    writes: dict[str, Value] = {}
    exit: str | None = None
    effects: Effects = ()


class ActorSucceeded(Ended):
    type = "succeeded"


class ActorFailed(Ended):
    type = "failed"


class ActorAborted(Ended):
    type = "aborted"


class ActorDone(Event):
    type = "done"


def concrete(base: type[Event]) -> list[type[Event]]:
    """`base` and its descendants, as far as they are written to the log."""
    own = [base] if "type" in vars(base) else []
    return own + [kind for child in base.__subclasses__() for kind in concrete(child)]
