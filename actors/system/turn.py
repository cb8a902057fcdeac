"""What goes into a turn of the engine, and what comes out."""

from collections.abc import Callable
from typing import TypeAlias

from msgspec import Struct

from taskloom.actors.context import Job
from taskloom.actors.messages import Interrupted, Report
from taskloom.actors.system.commands import Command, Result, values_in
from taskloom.actors.system.host import Ending
from taskloom.actors.system.promise import Promise
from taskloom.events.errors import TaskloomError
from taskloom.events.events import Sent
from taskloom.events.instants import Instant


class JobEnded(Struct):
    job: Job
    message: Report | Interrupted
    size: int = 0  # of the value that it brings
    came_at: Instant = 0


class Request(Struct):
    command: Command
    answer: Promise[Result]
    id: str | None = None  # from the inbox, which may deliver it more than once
    after: Promise[Result] | None = None  # the answer to a command that it must not overtake
    sent: Sent | None = None
    came_at: Instant = 0
    was_postponed: bool = False

    @property
    def size(self) -> int:
        """One that waits for its run must leave room for other inputs."""
        return 0 if self.was_postponed else sum(map(len, values_in(self.command)))


Input: TypeAlias = JobEnded | Request


class Turn(Struct):
    """What is on disk, and is now to be acted on."""

    answers: list[tuple[Request, Result | TaskloomError]]
    unfinished: list[Request]
    postponed: list[Request]  # they are to be the next turn's first inputs
    endings: list[Ending]
    blocked: list[str]  # actors whose runs it blocked, or found blocked at opening
    abandoned: list[Job]
    started: list[Job]
    spans: list[Callable[[], None]]  # each ends one
    may_leave_work: bool = True  # other than timers
