"""The commands, timers and queues that wait while an actor is loaded over several turns."""

from collections.abc import Sequence

from msgspec.structs import replace

from taskloom.actors.system.commands import Aimed, SendSignal
from taskloom.actors.system.supervisor import Supervisor
from taskloom.actors.system.turn import Request
from taskloom.events.types import Address


class LoadWaits:
    def __init__(self, host: Supervisor) -> None:
        self._host = host
        self.timers_held = False  # some that are due have been left, to load an actor first
        self.next_in_line = ""  # an actor that the last turn left in its queue, to load it first

    def postpone(self, request: Request, postponed: list[Request]) -> bool:
        """Adds it to those, if it has to wait. Commands from the inbox keep their order."""
        command, host = request.command, self._host
        waits = bool(postponed and request.id) and any(each.id for each in postponed)
        if not waits and isinstance(command, Aimed):
            is_ready = not request.was_postponed and host.is_ready(command.run_id)
            waits = not (is_ready or host.prepare_for(command.run_id, with_inner=True))
        if waits:
            postponed.append(replace(request, was_postponed=True))
        return waits

    def timers_before(self, request: Request) -> Sequence[Address]:
        """A signal must not be in time only because its run's timeout waits behind a load."""
        if not isinstance(request.command, SendSignal):
            return ()
        came_at = min(request.came_at, self._host.now)
        return self._host.store.due_in(request.command.run_id, came_at)

    def can_dequeue(self, actor_id: str) -> bool:
        """While one is loaded, no lower priority leaves a queue for a worker that it may want."""
        if self.next_in_line and self._priority(actor_id) < self._priority(self.next_in_line):
            return False
        if self._host.can_wake(actor_id):
            return True
        self.next_in_line = actor_id
        self._host.loader.begin_share()  # for the next queue
        return False

    def _priority(self, actor_id: str) -> int:
        run = self._host.run_of(actor_id)
        return run.priority if run else 0
