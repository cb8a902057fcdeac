"""All that an actor may know or do outside itself. No clock, thread or SQL shows through."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple, Protocol

from msgspec import Struct

from taskloom.actors.messages import Message
from taskloom.actors.reads import Digests
from taskloom.actors.suspicion import Suspicion
from taskloom.actors.variables import Variables
from taskloom.events import plans
from taskloom.events.events import Ended, Event, RunCreated, Trace
from taskloom.events.instants import Instant, Span
from taskloom.events.limits import Allowances
from taskloom.events.plans import Parameters
from taskloom.events.storage.log import Stored
from taskloom.events.storage.notes import Notes
from taskloom.events.types import Address, Wait
from taskloom.events.values import Value


class ParentScope(Struct, frozen=True):
    """Where a loop or batch stands. Its parent supplies it on each load, so it is not logged."""

    node: plans.Node
    variables: Variables
    run_id: str
    run: RunCreated
    retention_group: str
    path_in_run: str  # of the run's own node that is this one, or holds it
    is_in_race: bool = False
    known_digests: Digests | None = None


class ChildOrder(Struct, frozen=True, kw_only=True):
    """A Child node's request for a run."""

    task: str
    inputs: dict[str, Value]
    key: str | None
    delay: Span | None
    redo: str | None  # the run that this node waited for before a restart
    new_keys: bool  # if its inputs have changed, it does not take over that one's idempotency keys
    node: Address
    parent_id: str
    parent_run: RunCreated
    parent_cleans_up: bool
    retention_group: str


class Job(Struct, eq=False):
    """One attempt of a step. It starts only after the turn that asked for it is on disk."""

    address: Address
    attempt: int
    step: plans.Step
    variables: Variables
    run_id: str
    run: RunCreated
    idempotency_key: str
    suspicion: Suspicion | None = None  # if it has been running at a crash
    limits: Allowances = ()
    pool: str = ""
    give_up: Callable[[], None] | None = None  # for the workers to set and call
    abandoned: bool = False
    has_returned: bool = False
    notes: Notes | None = None  # once it has logged a line, or told of its progress

    @property
    def among(self) -> int:
        """For a suspect, the most that may run at once, itself included; or else 0."""
        return self.suspicion.may_run_among if self.suspicion else 0


class WaitReason(NamedTuple):
    """Why a step cannot start yet."""

    wait: Wait
    detail: str = ""


class ActorContext(Protocol):
    now: Instant

    @property
    def busy(self) -> bool:
        """Whether this turn has done its share, so that a long cascade should yield."""

    @property
    def seq(self) -> int:
        """That of the latest event."""

    def record(self, actor_id: str, event: Event) -> None: ...

    def send(self, to: str, message: Message) -> None: ...

    def defer(self, order: int, to: str, message: Message) -> None:
        """Sends it in this turn, once no other message is under way. The lowest goes first."""

    def waiting_for_signal(self, run_id: str, name: str, match: str) -> Address | None:
        """The node that has waited longest, in the run or in its loops and batches."""

    def announce(self, actor_id: str, ended: Ended) -> None:
        """The actor has ended: tell the subscribers once that is on disk."""

    def mark_start(self, id: str, run: RunCreated, *, is_round: bool = False) -> Trace:
        """Of a run or round, with a span. Empty unless the application traces."""

    def spawn(self, scope: ParentScope) -> str:
        """The id of a new loop or batch, which waits for Do."""

    def child(self, order: ChildOrder) -> str:
        """The id of the run that fills the order. Raises TaskloomError if none may."""

    def newest_plan(self, task: str) -> str | None: ...

    def plan_of(self, run_id: str) -> plans.Plan: ...

    def parameters(self, plan: plans.Plan) -> Parameters:
        """Those that the plan's functions had then, and those that they have now."""

    def parameters_of(self, run_id: str, name: str) -> Collection[str]:
        """The same, for one function of a run's task."""

    def admit(self, job: Job, *, queued: bool) -> WaitReason | None:
        """Takes the job on, or says why not. `queued`: it has already waited for a worker."""

    def may_take(self, holder: Address, allowances: Allowances) -> bool:
        """If so, it takes them with its next event. If not, it waits in line until it is woken."""

    def abandon(self, address: Address) -> None:
        """Tells the attempt that runs there to give up."""

    def running_suspects(self) -> int:
        """How many of the running steps have been there at a crash."""

    def hung_threads(self) -> int: ...

    def is_running(self, address: Address) -> bool: ...

    def paused_by(self, run_id: str) -> Collection[str]: ...

    def was_paused(self, run_id: str) -> bool:
        """When it ended."""

    def history(self, actor_id: str, *, whole: bool = False) -> Iterator[Stored]:
        """The actor's events. Unless `whole`, those that a checkpoint stands for are left out."""

    def pages(self, actor_id: str, size: int, type: str = "") -> Iterator[tuple[list[Event], int]]:
        """Its events in lots of about that size, with the size of each. They outlast a turn."""
