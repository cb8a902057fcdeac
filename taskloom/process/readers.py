"""Connections for reading, kept for half a second.

Opening one costs thirty times as much as a small query. With no runtime up the log may be moved or
replaced, so then only one that is `AtRest` is kept. The caller keeps forks away.
"""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from types import TracebackType
from typing import NamedTuple, TypeVar

from taskloom.events.storage import files
from taskloom.events.storage.locks import is_at
from taskloom.events.storage.resting import AtRest, stamp_of, twin_of
from taskloom.projections.projector import reading_views

T = TypeVar("T")

_KEPT_SECONDS = 0.5


class _Kept(NamedTuple):
    connection: files.Reader
    owner: int
    closing: ExitStack


_idle: dict[Path, list[_Kept]] = {}
_at_rest: dict[Path, list[AtRest]] = {}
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
            connection = self._closing.enter_context(self._open())
            if type(connection) is files.Reader and (owner := connection.owner()):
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
            if self._kept and not isinstance(error, sqlite3.Error | OSError):
                self._kept.connection.end_snapshot()
                self._keep(_idle, self._kept)
            else:
                self._closing.__exit__(kind, error, traceback)
        finally:
            self._unforked().release()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        path, stamp = self._path, stamp_of(self._path)
        if twin := _take(_at_rest, path):
            with self._keeping(twin):
                if stamp == twin.stamp:
                    with twin.reading(path) as is_unchanged:
                        if is_unchanged:
                            yield twin
                            return
        with reading_views(path) as connection, self._keeping(twin_of(connection, path, stamp)):
            yield connection

    @contextmanager
    def _keeping(self, twin: AtRest | None) -> Iterator[None]:
        try:
            yield
        finally:
            if twin and stamp_of(self._path) == twin.stamp:
                self._keep(_at_rest, twin)
            elif twin:
                twin.close()

    def _reuse(self) -> _Kept | None:
        while kept := _take(_idle, self._path):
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

    def _keep(self, kept: dict[Path, list[T]], connection: T) -> None:
        """Until the next sweep, unless the interpreter is exiting, and no thread can start."""
        kept.setdefault(self._path, []).append(connection)
        if sys.is_finalizing():
            close_idle()
        elif _sweeper.acquire(blocking=False):
            try:
                arguments = [self._unforked]
                threading.Thread(
                    target=_sweep, args=arguments, name="taskloom-readers", daemon=True
                ).start()
            except RuntimeError:
                _sweeper.release()
                close_idle()


def close_idle(path: Path | None = None) -> None:
    for each in [*_idle, *_at_rest] if path is None else [path]:
        while kept := _take(_idle, each):
            kept.closing.close()
        while twin := _take(_at_rest, each):
            twin.close()


def _take(kept: dict[Path, list[T]], path: Path) -> T | None:
    try:
        return kept[path].pop()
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
