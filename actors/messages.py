"""What actors tell each other. A message lives for one turn; what it causes is in the log."""

from typing import Any

from msgspec import Struct, field

from taskloom.events import values
from taskloom.events.effects import Effects
from taskloom.events.events import Cause, Ended, Kept
from taskloom.events.instants import Instant, Span
from taskloom.events.ticks import Request
from taskloom.events.types import Address, Error, Status
from taskloom.events.values import NULL, Value


class Message(Struct, frozen=True, gc=False):
    pass


class Do(Message, frozen=True):
    """Begin, and report to `reply_to`. An actor that has begun or ended only reports."""

    reply_to: Address | None = None
    redo: Kept | None = None  # the loop or batch that this one restarts, and what that read
    carried: dict[str, Value] = field(default_factory=dict)  # from the poller that it replaces
    stopping: bool = False


class Abort(Message, frozen=True):
    path: str = ""  # of one node, branch or item, if not the whole actor
    cause: Cause = "abort"


class Stop(Message, frozen=True):
    pass


class RunRounds(Message, frozen=True):
    """To a polling task: a trigger or a backfill."""

    request: Request


class Pause(Message, frozen=True):
    by: str


class Resume(Message, frozen=True):
    by: str
    reached: set[str] = field(default_factory=set)  # so that a shared child passes it on once


class Signal(Message, frozen=True):
    name: str
    value: Value
    key: str | None
    match: str = ""
    returned: bool = False


class Claim(Message, frozen=True):
    """To a run: a node waits for this signal, and gets it as a Success."""

    name: str
    match: str = ""


class Offer(Message, frozen=True):
    """From a run to itself: give this signal to the node that has waited longest, if any."""

    name: str
    match: str
    arrival: int


class Wake(Message, frozen=True):
    """A timer is due, or what held a step back may be gone."""

    path: str


class Deadlocked(Message, frozen=True):
    """The wait for a limit at that path could never end."""

    path: str
    cycle: str


class PutOff(Message, frozen=True):
    """To a debounced run that has yet to begin: another start has come."""

    due: Instant
    inputs: dict[str, Value]
    meaning: str | None = None


class Gather(Message, frozen=True):
    """From a batch to its node: some effects, which would be too many for the turn of its end."""

    path: str
    effects: Effects


class Recover(Message, frozen=True):
    """Issue again whatever you wait for that is no longer under way."""

    crashed: bool
    suspects: int = 0  # how many of the steps cut short had been running at an earlier crash too


class Interrupted(Message, frozen=True, kw_only=True):
    """An attempt was cut short, through no error of its own."""

    path: str
    attempt: int
    reason: str
    suspect: bool = False


class Notice(Message, frozen=True, kw_only=True):
    """News of an actor's end, or of a step's. Subscribers get those of actors."""

    sender: str = ""
    kind: str = "step"
    path: str = ""  # the receiver's node that it is for
    error: Error | None = None
    # Only for subscribers
    task: str = ""
    run_id: str = ""


class Done(Notice, frozen=True):
    """The last word of an actor, after its Success, Failure or Aborted."""


class Report(Notice, frozen=True, kw_only=True):
    status: Status
    data: Value = NULL
    writes: dict[str, Value] = field(default_factory=dict)
    attempt: int = 0
    retryable: bool = False
    retry_after: Span | None = None  # the delay that the step asked for
    effects: Effects = ()

    @property
    def value(self) -> Any:
        return values.decode(self.data)


class Success(Report, frozen=True, kw_only=True):
    """The sender succeeded, or is a polling loop that was stopped."""

    status: Status = Status.SUCCEEDED


class Failure(Report, frozen=True, kw_only=True):
    """The sender failed, or is a polling loop that was invalidated."""

    status: Status = Status.FAILED


class Aborted(Report, frozen=True, kw_only=True):
    """The sender received Abort."""

    status: Status = Status.ABORTED


_REPORTS: dict[str, type[Report]] = {"succeeded": Success, "failed": Failure, "aborted": Aborted}


def outcome_messages(ended: Ended, **about: Any) -> tuple[Report, Done]:
    """`about` has the fields of a Notice."""
    report = _REPORTS[ended.type](
        status=ended.status,
        data=ended.value,
        error=ended.error,
        writes=ended.writes,
        effects=ended.effects,
        **about,
    )
    return report, Done(error=ended.error, **about)
