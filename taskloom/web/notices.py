"""What each action came to. A form that is sent twice gets the first answer again."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

_MOST_REMEMBERED = 1_000


@dataclass(frozen=True)
class Notice:
    words: str
    is_true: Callable[[], bool] = lambda: True  # it is shown only for so long
    runs: tuple[str, ...] = ()  # to link to, after the words
    page: str | None = None  # where to go, if not back


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    notice: Notice | None = None


class Notices:
    def __init__(self) -> None:
        self._slots: dict[str, _Slot] = {}
        self._lock = threading.Lock()

    def once(self, nonce: str, act: Callable[[], Notice]) -> Notice:
        """A refusal is not remembered, so the form may be corrected and sent again."""
        with self._lock:
            slot = self._slots.setdefault(nonce, _Slot())
            if len(self._slots) > _MOST_REMEMBERED:
                del self._slots[next(iter(self._slots))]
        with slot.lock:
            slot.notice = slot.notice or act()
            return slot.notice

    def still_true(self, nonce: str) -> Notice | None:
        notice = self._slots.get(nonce, _Slot()).notice
        return notice if notice and notice.is_true() else None


def new_nonce() -> str:
    return secrets.token_hex(16)
