"""What callers ask of a runtime. A client sends the same commands through the inbox, as JSON."""

from typing import Literal, TypeAlias

from msgspec import Struct, field

from taskloom.events.events import Trace
from taskloom.events.instants import Instant, Span, to_datetime
from taskloom.events.limits import Bounds
from taskloom.events.plans import Plan
from taskloom.events.ticks import Request
from taskloom.events.types import Principal, storable_text
from taskloom.events.values import Value

Result: TypeAlias = str | bool | int | list[str] | None
Action: TypeAlias = Literal["abort", "force", "stop", "pause", "resume"]  # "force" is an abort too
Reuse: TypeAlias = Literal["always", "open"]


class _Command(Struct, tag_field="command"):
    pass


class StartRun(_Command, tag="start"):
    run_id: str  # the id that the run gets, if it turns out to be a new one
    task: str
    inputs: dict[str, Value]
    key: str | None
    principal: Principal | None
    due: Instant | None
    mode: Literal["execution", "design"]
    delayed: bool = False  # `due` came from a delay
    priority: int = 0
    reuse: Reuse = "always"
    debounce: Span | None = None
    labels: dict[str, str] = {}
    trace: Trace = {}  # of the caller
    # For a task with `takes=`
    built: bool = False  # the inputs are the fields of an instance
    meaning: str | None = None  # until it is admitted, only a client's guess
    admitted: bool = False  # the inputs have been converted, and have their defaults

    @property
    def binds_key(self) -> bool:
        """Whether its key stands for one run for good."""
        return self.reuse == "always" and self.debounce is None


class StartRuns(_Command, tag="start_many"):
    """All of them, or none."""

    starts: list[StartRun]


class RestartRun(_Command, tag="restart"):
    run_id: str
    old_id: str
    from_start: bool
    from_node: str | None = None
    trace: Trace = {}


class Steer(_Command, tag="steer"):
    run_id: str = field(name="actor_id")  # a loop or batch can be aborted too
    action: Action


class SendSignal(_Command, tag="signal"):
    run_id: str
    name: str
    value: Value
    key: str | None
    match: str = ""
    admitted: bool = False  # the value has been through the annotation in `takes=`


class RequestRounds(_Command, tag="rounds"):
    run_id: str
    request: Request


class Subscribe(_Command, tag="subscribe"):
    """With `heard`, it moves an existing subscriber's place, and makes no new one."""

    name: str
    heard: int = 0


class DropSubscriber(_Command, tag="drop_subscriber"):
    name: str


class SetLimit(_Command, tag="set_limit"):
    name: str
    bounds: Bounds  # with neither given, it goes back to those that were registered


class Prune(_Command, tag="prune"):
    before: Instant
    cursor: str = ""
    dropped: int = 0


class Refuse(_Command):
    """Stands for a client's command that a class has refused, so that the answer is logged."""

    reason: str


class Register(_Command):
    """The code for these plans is in place."""

    plans: list[Plan]


class TakeOver(_Command):
    """Each open poller of these tasks whose definition has changed gives way to a new run."""

    tasks: list[str]


class Reopen(_Command):
    """Takes up what the last runtime left. Until then no step starts and no timer fires."""


class Drain(_Command):
    """No new step starts."""


class Suspend(_Command):
    """The steps that still run are given up, to be run again at the next opening."""


Aimed: TypeAlias = Steer | SendSignal | RequestRounds  # at an actor that is there
Sendable: TypeAlias = (
    StartRun | StartRuns | RestartRun | Aimed | Subscribe | DropSubscriber | SetLimit | Prune
)
Command: TypeAlias = Sendable | Refuse | Register | TakeOver | Reopen | Drain | Suspend


def in_words(command: Sendable) -> str:
    """Empty for one that is no news to an operator."""
    match command:
        case StartRun():
            return "start"
        case StartRuns(starts):
            return f"start {len(starts):,} runs of {starts[0].task!r}"
        case RestartRun(from_node=str(node)):
            return f"restart from {node!r}"
        case RestartRun():
            return "restart from the start" if command.from_start else "restart"
        case Steer(action=action):
            return "abort with force" if action == "force" else action
        case SendSignal(name=name, match=match):
            value = storable_text(
                bytes(memoryview(command.value)[:200]).decode(errors="ignore"), 60
            )
            return f"signal {name!r}{f' for {match!r}' if match else ''} = {value}"
        case RequestRounds(request=Request(start, int(end))):
            return f"backfill {to_datetime(start).isoformat()} to {to_datetime(end).isoformat()}"
        case RequestRounds():
            return "trigger"
        case SetLimit(name):
            return f"set the limit {name!r}"
        case DropSubscriber(name):
            return f"drop the subscriber {name!r}"
    return "prune" if isinstance(command, Prune) else ""


def values_in(command: object) -> list[Value]:
    """Those that it will have stored."""
    if isinstance(command, StartRun):
        return list(command.inputs.values())
    if isinstance(command, StartRuns):
        return [value for start in command.starts for value in start.inputs.values()]
    return [command.value] if isinstance(command, SendSignal) else []
