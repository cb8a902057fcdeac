"""Caches that are bounded in bytes."""

import os
import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")

_ENTRY_BYTES = 400  # about what an entry takes besides its text


class Recent(Generic[Key, Item]):
    """Drops what was put in first, once it holds more than `most_bytes`."""

    def __init__(self, most_bytes: int) -> None:
        self._entries: OrderedDict[Key, tuple[Item, int]] = OrderedDict()
        self._room = self._most_bytes = most_bytes

    def get(self, key: Key) -> Item | None:
        entry = self._entries.get(key)
        return entry[0] if entry else None

    def put(self, key: Key, item: Item, size: int = 0) -> None:
        size += _ENTRY_BYTES
        if size > self._most_bytes:
            return
        if replaced := self._entries.pop(key, None):
            self._room += replaced[1]
        self._entries[key] = item, size
        self._room -= size
        while self._room < 0 and self._entries:
            _, (_, freed) = self._entries.popitem(last=False)
            self._room += freed

    def clear(self) -> None:
        self._entries.clear()
        self._room = self._most_bytes


class Shared(Recent[Key, Item]):
    """One that lasts as long as the process, for any thread. A forked child's begins empty."""

    def __init__(self, most_bytes: int) -> None:
        super().__init__(most_bytes)
        self._lock = threading.RLock()  # a signal's handler may come in while it is held
        os.register_at_fork(after_in_child=self._begin_again)

    def put(self, key: Key, item: Item, size: int = 0) -> None:
        with self._lock:
            super().put(key, item, size)

    def pop(self, key: Key) -> Item | None:
        with self._lock:
            item, size = self._entries.pop(key, (None, 0))
            self._room += size
        return item

    def _begin_again(self) -> None:
        self._lock = threading.RLock()
        self.clear()
