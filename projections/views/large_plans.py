"""A live page asks each second, and decoding a wide plan would be most of its cost."""

import msgspec

from taskloom.events.plans import Plan
from taskloom.events.recent import Shared
from taskloom.events.storage.log import Log

_LARGE = 2**16  # bytes
_decoded: Shared[str, Plan] = Shared(2**24)


class SharingLog(Log):
    """Shares large plans with the process's other readers. A digest means the same in any log."""

    def _read_plan(self, digest: str) -> Plan:
        if (plan := _decoded.get(digest)) is None:
            plan = super()._read_plan(digest)
            if (size := len(msgspec.json.encode(plan))) > _LARGE:
                _decoded.put(digest, plan, size)
        return plan
