"""Connections for reading, kept for half a second while a runtime is up.

Opening one costs thirty times as much as a small query. With no runtime up none is kept, since the
log may then be moved or replaced. The caller keeps forks away.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from types import TracebackType
from typing import NamedTuple

from taskloom.events.storage import files
from taskloom.events.storage.locks import is_at
from taskloom.projections.projector import reading_views

_KEPT_SECONDS = 0.5


class _Kept(NamedTuple):
    connection: files.Reader
    owner: int
    closing: ExitStack


_idle: dict[Path, list[_Kept]] = {}
_sweeper = threading.Lock()  # held for as long as its thread runs


class Reading:
    """A snapshot of the views, for a short read."""

    __slots__ = ("_closing", "_kept", "_path", "_unforked")

    def __init__(self, path: Path, unforked: Callable[[], "threading.RLock"]) -> None:
        self._path, self._unforked = path, unforked

    def __enter__(self) -> sqlite3.Connection:
        self._unforked().acquire()
        try:
            self._kept = kept = self._reuse()
            if kept:
                self._closing = kept.closing
                return kept.connection
            self._closing = ExitStack()
            connection = self._closing.enter_context(reading_views(self._path))
            if isinstance(connection, files.Reader) and (owner := connection.owner()):
                self._kept = _Kept(connection, owner, self._closing)
            return connection
        except BaseException:
            self._unforked().release()
            raise

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if self._kept and not isinstance(error, sqlite3.Error | OSError) and self._is_swept():
                self._kept.connection.end_snapshot()
                _idle.setdefault(self._path, []).append(self._kept)
            else:
                self._closing.__exit__(kind, error, traceback)
        finally:
            self._unforked().release()

    def _reuse(self) -> _Kept | None:
        while kept := _take(self._path):
            connection = kept.connection
            with suppress(sqlite3.Error, OSError):
                if (
                    is_at(connection.name, connection.held.status)
                    and connection.owner() == kept.owner
                ):
                    connection.begin_snapshot()
                    return kept
            kept.closing.close()
        return None

    def _is_swept(self) -> bool:
        if _sweeper.acquire(blocking=False):
            try:
                arguments = [self._unforked]
                threading.Thread(
                    target=_sweep, args=arguments, name="taskloom-readers", daemon=True
                ).start()
            except RuntimeError:  # the interpreter is exiting
                _sweeper.release()
                return False
        return True


def close_idle(path: Path | None = None) -> None:
    for each in list(_idle) if path is None else [path]:
        while kept := _take(each):
            kept.closing.close()


def _take(path: Path) -> _Kept | None:
    try:
        return _idle[path].pop()
    except LookupError:
        return None


def _sweep(unforked: Callable[[], AbstractContextManager[object]]) -> None:
    """One that is given back after the release starts another sweep."""
    time.sleep(_KEPT_SECONDS)
    _sweeper.release()
    with unforked():
        close_idle()


def _in_child() -> None:
    global _sweeper
    _sweeper = threading.Lock()


os.register_at_fork(after_in_child=_in_child)
