"""Finding a step that kills its process, among those that only happened to be running.

A step that was running at two crashes in a row is a suspect. After each crash, at most half as
many may run at once, while all other steps go on as usual. A run is blocked only once its step
has been the sole suspect at two crashes in a row.
"""

from typing import NamedTuple, Self

MOST_SUSPECTS_AT_ONCE = 1024

_CRASHES_TO_SUSPECT = 2
_CRASHES_TO_BLOCK = 4
_ALONE_TO_BLOCK = 2  # once may be the doing of a new step, which was not yet under suspicion


class Suspicion(NamedTuple):
    crashes: int = 0  # in a row
    among: int = 1  # how many suspects were running at the latest
    alone: int = 0  # at how many of the latest it was the only one

    @property
    def may_run_among(self) -> int:
        """A power of two, so that there are few queues; or 0 for any number."""
        if self.crashes < _CRASHES_TO_SUSPECT:
            return 0
        return min(1 << max(self.among.bit_length() - 2, 0), MOST_SUSPECTS_AT_ONCE)

    @property
    def is_proven(self) -> bool:
        return self.crashes >= _CRASHES_TO_BLOCK and self.alone >= _ALONE_TO_BLOCK

    def after_crash(self, among: int) -> Self:
        return type(self)(self.crashes + 1, among, self.alone + 1 if among == 1 else 0)

    def eased(self) -> Self:
        """It is still a suspect, but what was held against it alone is dropped."""
        return self._replace(alone=0)
