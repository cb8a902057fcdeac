"""A signal to the process group can end a step's subprocess before the main thread has heard it.

So a failure that may be such a one waits a moment, after which it counts as an interruption.
"""

import math
import resource
import time

_SIGNAL_SECONDS = 0.1


class LateSignals:
    """Any thread may call it."""

    def __init__(self) -> None:
        self._reaped = _reaped(), -math.inf  # and when that was first seen

    def patience(self, seconds_run: float) -> float:
        """For a call that has just failed. A quick one does not wait unless a subprocess ended."""
        now, (usage, seen_at) = time.monotonic(), self._reaped
        if (latest := _reaped()) != usage:
            self._reaped = _, seen_at = latest, now
        return max(seen_at + _SIGNAL_SECONDS - now, min(seconds_run, _SIGNAL_SECONDS) / 2)


def _reaped() -> resource.struct_rusage:
    """It changes whenever this process has waited for a child."""
    return resource.getrusage(resource.RUSAGE_CHILDREN)
