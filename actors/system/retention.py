"""`keep=`: says when the next slice of pruning is due, with pauses in which other runs go on."""

from taskloom.actors.system.commands import Prune
from taskloom.events.instants import HOUR, SECOND, Instant, Span

_PAUSE = SECOND // 200
_SWEEPS_A_SPAN = 20  # so a run stays up to a twentieth longer than it has to


class Retention:
    def __init__(self, keep: Span) -> None:
        self.due: Instant = 0
        self._keep = keep
        self._period = min(max(keep // _SWEEPS_A_SPAN, SECOND), HOUR)
        self._under_way: Prune | None = None

    def take(self, now: Instant) -> Prune | None:
        """Unless `go_on` follows, as after a failure, the next sweep begins afresh."""
        if now < self.due <= now + self._period:  # or else the clock has gone back
            return None
        command, self._under_way = self._under_way, None
        self.due = now + self._period
        if command is None or command.before > now - self._keep:
            return Prune(now - self._keep)
        return command

    def go_on(self, rest: Prune, now: Instant) -> None:
        self._under_way, self.due = rest, now + _PAUSE
