"""Locks on the log that last until they are given up, or their process ends.

SQLite's own locks belong to the process, which loses them all when it closes any descriptor on the
file, as a step does that copies the folder. Another process may then remove the write-ahead log, or
rewrite what is being read. These locks belong to one open file description, and stand in for them.

The bytes are those of https://sqlite.org/walformat.html.
"""

import fcntl
import os
import re
import stat
import struct
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import FileIO
from pathlib import Path
from socket import socket
from typing import IO, NamedTuple
from weakref import WeakSet

BUSY_SECONDS = 60
_PAUSE_SECONDS = 0.002


class _Range(NamedTuple):
    start: int
    length: int = 1  # zero reaches to the end


_EVERYTHING = _Range(0, 0)

# In the log
_IN_WAL_MODE = re.compile(rb"SQLite format 3\x00..\x02\x02", re.DOTALL)
_SHARED = _Range(2**30 + 2, 510)  # while it is held, a connection that closes removes no file
_OWNER = _Range(2**30 + 1024)  # beyond what SQLite locks

_FAILING = _Range(2**30 + 1023)  # while the owner holds it, its commits fail
_MARKS = _Range(2**32, 2**31)  # a byte for each attempt that has outlasted its runtime
# In the index of the write-ahead log
_LIVE = _Range(128)  # while it is held, a connection that opens does not empty the index
_READER_0 = _Range(123)  # while it is held, a checkpoint copies nothing
_READER_1 = _Range(124)  # while it is held, a checkpoint stops at that reader's mark
_READERS = _Range(123, 2)
_INDEX_HEADER_BYTES = 136
_MARK_1_OFFSET = 104
_NO_MARK = b"\xff" * 4

if sys.platform == "darwin":  # Python has these names only if it was built on a recent macOS
    _SET, _SET_WAITING, _GET = 90, 91, 92
    _FLOCK, _FIELDS = struct.Struct("qqihh"), ("start", "length", "pid", "kind", "whence")
else:
    _SET, _SET_WAITING, _GET = fcntl.F_OFD_SETLK, fcntl.F_OFD_SETLKW, fcntl.F_OFD_GETLK
    _FLOCK, _FIELDS = struct.Struct("hhqqi0q"), ("kind", "whence", "start", "length", "pid")


class Locks:
    """One user's descriptors on a log and its index. Get it from `borrowed`."""

    def __init__(self, path: Path, mode: str) -> None:
        self.log = FileIO(path, mode)
        self.status = os.fstat(self.log.fileno())
        self._index: FileIO | None = None

    def try_to_own(self) -> bool:
        """The length of the lock tells others the owner's process id."""
        return _try(self.log, fcntl.F_WRLCK, _OWNER._replace(length=os.getpid()))

    def owner(self) -> int | None:
        """The id of the process that owns the log, unless it does so through this object."""
        held = _holder(self.log, _OWNER)
        return held.length if held else None

    def set_failing(self, is_failing: bool) -> None:
        if not self.log.closed:
            _try(self.log, fcntl.F_RDLCK if is_failing else fcntl.F_UNLCK, _FAILING)

    def is_failing(self) -> bool:
        return _holder(self.log, _FAILING) is not None

    def mark(self, name: str) -> None:
        """Until these descriptors are given back, or the process ends."""
        _try(self.log, fcntl.F_RDLCK, _mark(name))

    def is_marked(self, name: str | None = None) -> bool:
        """With no name, whether anything is."""
        return _holder(self.log, _MARKS if name is None else _mark(name)) is not None

    @contextmanager
    def keeping_files(self) -> Iterator[None]:
        """Leave it before the connection closes, so the last can tidy up. It frees the index."""
        if not soon(lambda: _try(self.log, fcntl.F_RDLCK, _SHARED), BUSY_SECONDS):
            raise TimeoutError
        try:
            yield
        finally:
            _unlock(self._index, _EVERYTHING)
            _unlock(self.log, _SHARED)

    def keep_index(self, path: Path) -> None:
        """Call it inside `keeping_files`. Like SQLite, the first user discards what it finds."""
        self._open_index(path)
        if not self._index:
            return
        if self._index.writable() and _try(self._index, fcntl.F_WRLCK, _LIVE):
            if os.fstat(self._index.fileno()).st_size:
                os.pwrite(self._index.fileno(), bytes(_INDEX_HEADER_BYTES), 0)
        elif not self._index.writable() and not _holder(self._index, _LIVE):
            return  # it is stale, and must not look live
        _share(self._index, _LIVE)

    def keep_snapshot(self) -> None:
        """Call it once a connection has read the log, and before its snapshot begins."""
        if self._index:
            _share(self._index, _READER_1)
            if os.pread(self._index.fileno(), len(_NO_MARK), _MARK_1_OFFSET) == _NO_MARK:
                _share(self._index, _READER_0)

    def release_snapshot(self) -> None:
        _unlock(self._index, _READERS)

    def close(self) -> None:
        self.log.close()
        if self._index:
            self._index.close()

    def _open_index(self, path: Path) -> None:
        with _lending:
            if self._index and not is_at(path, os.fstat(self._index.fileno())):
                self._index.close()
                self._index = None
            if self._index is None and _IN_WAL_MODE.match(os.pread(self.log.fileno(), 20, 0)):
                mode = stat.S_IMODE(self.status.st_mode)
                try:
                    self._index = FileIO(os.open(path, os.O_RDWR | os.O_CREAT, mode), "r+")
                except OSError:
                    with suppress(OSError):  # SQLite will say why it cannot read the log
                        self._index = FileIO(path)


_lending = threading.RLock()
_lent: list[Locks] = []
_spare: list[Locks] = []
_parents_only: WeakSet[IO[bytes] | socket] = WeakSet()


@contextmanager
def borrowed(path: Path, mode: str = "r") -> Iterator[Locks]:
    """Closing our descriptors would drop the locks of this process's other connections too.

    So for as long as anyone has a lock on the log, they stay open for the next user.
    """
    status = path.stat()
    with _lending:
        for locks in _spare:
            if locks.log.writable() == ("+" in mode) and os.path.samestat(locks.status, status):
                _spare.remove(locks)
                break
        else:
            locks = Locks(path, mode)
        _lent.append(locks)
    try:
        yield locks
    finally:
        with _lending:
            if locks in _lent:  # unless this is a forked child
                _unlock(locks.log, _EVERYTHING)
                _lent.remove(locks)
                _spare.append(locks)
                _close_needless()


def is_at(path: Path | bytes, status: os.stat_result) -> bool:
    """Whether the path still leads to the file whose status that is."""
    try:
        now = os.stat(path)  # noqa: PTH116  (each commit asks)
    except OSError:
        return False
    return now.st_ino == status.st_ino and now.st_dev == status.st_dev


def soon(attempt: Callable[[], bool], seconds: float) -> bool:
    """Whether it succeeds within that time."""
    deadline = time.monotonic() + seconds
    while not (succeeded := attempt()) and time.monotonic() < deadline:
        time.sleep(_PAUSE_SECONDS)
    return succeeded


def close_in_child(file: IO[bytes] | socket) -> None:
    """A fork with a copy of it would keep it open, and locked, after the parent has ended."""
    _parents_only.add(file)


def close_all() -> None:
    """For a forked child, which shares the parent's locks until then. Unlocking would end both."""
    for descriptors in (_lent, _spare):
        while descriptors:
            descriptors.pop().close()


def _mark(name: str) -> _Range:
    return _Range(_MARKS.start + zlib.crc32(name.encode()) % _MARKS.length)


def _close_needless() -> None:
    for spare in list(_spare):
        in_use = any(os.path.samestat(spare.status, locks.status) for locks in _lent)
        if not in_use and not _holder(spare.log, _EVERYTHING):
            _spare.remove(spare)
            spare.close()


def _try(file: FileIO, kind: int, span: _Range) -> bool:
    try:
        fcntl.fcntl(file, _SET, _request(kind, span))
    except BlockingIOError:
        return False
    return True


def _share(file: FileIO, span: _Range) -> None:
    fcntl.fcntl(file, _SET_WAITING, _request(fcntl.F_RDLCK, span))


def _unlock(file: FileIO | None, span: _Range) -> None:
    if file and not file.closed:
        fcntl.fcntl(file, _SET, _request(fcntl.F_UNLCK, span))


def _holder(file: FileIO, span: _Range) -> _Range | None:
    """The range of some lock there that is not held through this file."""
    return _parsed(fcntl.fcntl(file, _GET, _request(fcntl.F_WRLCK, span)))


@lru_cache(maxsize=64)
def _parsed(answer: bytes) -> _Range | None:
    held = dict(zip(_FIELDS, _FLOCK.unpack(answer), strict=True))
    return None if held["kind"] == fcntl.F_UNLCK else _Range(held["start"], held["length"])


@lru_cache(maxsize=64)
def _request(kind: int, span: _Range) -> bytes:
    fields = {"kind": kind, "whence": os.SEEK_SET, "pid": 0, **span._asdict()}
    return _FLOCK.pack(*map(fields.get, _FIELDS))


def _in_child() -> None:
    close_all()
    while _parents_only:
        _parents_only.pop().close()
    _lending.release()


os.register_at_fork(
    before=_lending.acquire, after_in_parent=_lending.release, after_in_child=_in_child
)
