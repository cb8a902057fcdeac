"""Opening the log's file, and refusing any file that is not one.

Only SQLite and `locks` may open an existing log: closing another handle drops SQLite's locks.
"""

import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

from taskloom.events.errors import LogError
from taskloom.events.reporting import alert
from taskloom.events.storage import locks
from taskloom.events.storage.syncing import sync_commits, sync_file, sync_folder
from taskloom.events.storage.versions import APPLICATION_ID, FORMAT_VERSION, initialize

StrPath: TypeAlias = str | os.PathLike[str]

_OLDEST_SQLITE = (3, 32)  # for iif()
_SMALLEST_PAGE = 512
_PAGE_BYTES = 2048  # a commit writes each page that it touches whole, and most touch little of it
_LEAST_ROOM = 2**20
WAL_BYTES = 4 * 2**20


class Reader(sqlite3.Connection):
    """A read-only connection that can take one snapshot after another."""

    held: locks.Locks
    name: bytes

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._cursors: list[sqlite3.Cursor] = []

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        self._cursors.append(cursor := super().execute(sql, parameters))
        return cursor

    def owner(self) -> int | None:
        return self.held.owner()

    def begin_snapshot(self) -> None:
        self.held.keep_snapshot()
        super().execute("BEGIN")

    def end_snapshot(self) -> None:
        """A cursor that has not been read to its end would keep the snapshot."""
        self.close_cursors()
        self.rollback()
        self.held.release_snapshot()

    def close(self) -> None:
        self.close_cursors()
        super().close()

    def close_cursors(self) -> None:
        while self._cursors:
            self._cursors.pop().close()


def locate(path: StrPath) -> Path:
    """The log's real path, so that every way of naming it leads to the same files beside it."""
    _check_sqlite()  # here, since every use of a log begins here
    if not isinstance(path, str | os.PathLike):
        raise LogError(f"the log's path is {path!r:.60}; give a file's, such as 'runs.db'")
    if os.fspath(path) in ("", ":memory:"):
        raise LogError("a log is a file; give a path, such as one in a temporary folder")
    located = Path(os.path.expanduser(path)).resolve()  # noqa: PTH111  (it never raises)
    if located.is_dir():
        raise LogError(f"{located} is a folder; give the path of a file")
    if not located.parent.is_dir():
        raise LogError(f"the folder {located.parent} does not exist; create it, or check the path")
    return located


def sidecar(path: Path, purpose: str) -> Path:
    return path.with_name(f"{path.name}-{purpose}")


def share_like(path: Path, file: Path) -> None:
    """Gives a file the log's owner and permissions, as SQLite does with its own.

    Otherwise what is made under `sudo` could not be used by the runtime.
    """
    with suppress(FileNotFoundError, PermissionError):
        log, own = path.stat(), file.stat()
        if (own.st_mode, own.st_uid, own.st_gid) != (log.st_mode, log.st_uid, log.st_gid):
            mode = stat.S_IMODE(log.st_mode)
            file.chmod(mode | (mode & 0o444) >> 2 if stat.S_ISDIR(own.st_mode) else mode)
            os.chown(file, log.st_uid if os.geteuid() == 0 else -1, log.st_gid)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns the errors of SQLite and the file system into a LogError that names the file."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise explain(path, error) from error


def explain(path: Path, error: Exception) -> LogError:
    extended_code = getattr(error, "sqlite_errorcode", 0)
    code = extended_code & 0xFF
    if extended_code == sqlite3.SQLITE_READONLY_ROLLBACK:
        return _not_a_log(path, "another application has left a journal beside it")
    if code == sqlite3.SQLITE_NOTADB:
        return _not_a_log(path, "it is not an SQLite database")
    if code == sqlite3.SQLITE_CORRUPT:
        return _damaged(path)
    if code == sqlite3.SQLITE_READONLY or (code == sqlite3.SQLITE_CANTOPEN and _unwritable(path)):
        return _read_only(path)
    if code == sqlite3.SQLITE_BUSY or isinstance(error, TimeoutError):
        return LogError(f"another program has held {path} for {locks.BUSY_SECONDS} s; end it")
    return LogError(f"cannot use the log {path}: {error}")


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A read-only snapshot of a log. None may be carried across a fork."""
    if not path.exists():
        raise LogError(f"there is no log at {path}; check the path, or open a Runtime on it first")
    with explained(path), snapshot(path) as connection:
        if _format_version(connection, path) == 0:
            raise _not_a_log(path, "it is empty")
        yield connection


def check_readable(path: Path) -> None:
    with reading(path):
        pass


def check_writable(path: Path) -> None:
    """Refuses a file that cannot be a runtime's log, without changing it."""
    if path.exists():
        with explained(path), snapshot(path) as connection:
            _format_version(connection, path)
    if _unwritable(path):
        raise _read_only(path)


def free_beside(path: Path) -> int:
    disk = os.statvfs(path.parent)
    return disk.f_bavail * disk.f_frsize


def is_writable(path: Path) -> bool:
    """As far as can be told without writing."""
    with explained(path), locks.borrowed(path) as asking:
        has_room = free_beside(path) >= _LEAST_ROOM
        return (
            not asking.is_failing() and has_room and (bool(asking.owner()) or not _unwritable(path))
        )


def check_sole_name(path: Path) -> None:
    """Each name has a write-ahead log of its own, and a crash may have left commits in another."""
    if path.stat().st_nlink > 1 and not has_frames(sidecar(path, "wal")):
        raise LogError(
            f"{path} has another name, by a hard link, and its latest commits may lie beside that "
            "one; keep only the name that a runtime used last"
        )


def create_if_missing(path: Path) -> None:
    """Under another name, so that a kill or a full disk cannot leave half a log."""
    if path.exists() and path.stat().st_size:
        return
    draft = sidecar(path, "draft")
    for leftover in (draft, *(sidecar(draft, part) for part in ("journal", "wal", "shm"))):
        leftover.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    with closing(_open_migrated(draft)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # closing would hide its failure
    set_wal_aside(path)
    draft.rename(path)
    sync_folder(path.parent)


def set_wal_aside(path: Path) -> None:
    """For a log that has left this path. If it was moved, it may lack the latest commits."""
    wal = sidecar(path, "wal")
    if has_frames(wal):
        wal.rename(sidecar(path, "wal.orphan"))
    else:
        wal.unlink(missing_ok=True)
    sidecar(path, "shm").unlink(missing_ok=True)
    sync_folder(path.parent)  # or a power cut could bring it back, beside another log


def open_for_writing(path: Path, *, shrinking: bool = False) -> sqlite3.Connection:
    """The one connection that writes and checkpoints. The caller holds the owner's lock.

    With a second one, SQLite before 3.51.3 can lose commits when the write-ahead log restarts.
    """
    with explained(path):
        create_if_missing(path)
        connection = _open_migrated(path)
    if shrinking:
        _let_shrink(connection)
    _reserve(sidecar(path, "wal"))
    return connection


def _let_shrink(connection: sqlite3.Connection) -> None:
    """Such a file keeps a map of its pages, at a cost to each commit. Adding that rewrites it."""
    try:
        if connection.execute("PRAGMA auto_vacuum").fetchone() == (0,):
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            connection.execute("VACUUM")
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
    except sqlite3.Error as error:
        alert(
            "the log could not be rewritten, so it reuses room but cannot shrink", error=str(error)
        )


def _reserve(wal: Path) -> None:
    """Gives the write-ahead log its full size: a sync takes twice as long when the file has grown.

    SQLite keeps no lock on this file, and reads it only as far as its frames are valid.
    """
    with suppress(OSError), wal.open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        try:
            while file.tell() < WAL_BYTES:
                file.write(bytes(2**16))
            sync_file(file.fileno())
        except OSError:
            file.truncate(size)  # the last room on a disk is needed for other things


def _open_migrated(path: Path) -> sqlite3.Connection:
    connection = connect(path, "rw")
    try:
        _format_version(connection, path)
        sync_commits(connection)
        connection.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
        if connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
            # The switch changes one sector. A journal left by a crash would look like another's.
            connection.execute("PRAGMA journal_mode = MEMORY")
            connection.execute("PRAGMA journal_mode = WAL")
        # Each frame has a header, so fewer pages than this fill the room that is reserved.
        connection.execute(f"PRAGMA wal_autocheckpoint = {WAL_BYTES // _PAGE_BYTES * 9 // 10}")
        connection.execute(f"PRAGMA journal_size_limit = {64 * 2**20}")
        initialize(connection)
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """Leaves the folder as it finds it.

    Only a connection that may write removes the files that it has had to make beside the log. But
    it would also fold in what a killed writer has left there, so then it is opened read-only.
    """
    with locks.borrowed(path) as held:
        in_use = any(sidecar(path, part).exists() for part in ("wal", "journal"))
        if not in_use and held.status.st_nlink > 1 and (owner := held.owner()):
            raise LogError(f"process {owner} has {path} open under another name; use that one")
        if not in_use and _unwritable(path):
            with _without_index(path) as connection, held.keeping_files():
                connection.execute("BEGIN")
                yield connection
            return
        connection = connect(path, "ro", Reader) if in_use else connect(path, "rw")
        with closing(connection), held.keeping_files():
            held.keep_index(sidecar(path, "shm"))
            connection.execute("PRAGMA query_only = ON")
            connection.execute("PRAGMA schema_version")  # which rebuilds the index, if need be
            held.keep_snapshot()
            connection.execute("BEGIN")
            if isinstance(connection, Reader):
                connection.held, connection.name = held, bytes(path)
            yield connection


@contextmanager
def _without_index(path: Path) -> Iterator[sqlite3.Connection]:
    """For one who cannot make the files beside a log, and so cannot keep a runtime waiting."""
    before = path.stat()
    try:
        with closing(connect(path, "ro&immutable=1")) as connection:
            yield connection
    finally:
        if path.stat().st_mtime_ns != before.st_mtime_ns:
            raise LogError(f"{path} changed while it was being read; try again")


def _check_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise LogError(
            f"taskloom needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later, and this Python "
            f"has {sqlite3.sqlite_version}; upgrade SQLite, or use a newer build of Python"
        )


def connect(
    path: Path, mode: str, factory: type[sqlite3.Connection] = sqlite3.Connection
) -> sqlite3.Connection:
    return sqlite3.connect(
        f"{path.as_uri()}?mode={mode}",
        uri=True,
        timeout=locks.BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,
        cached_statements=512,
        factory=factory,
    )


def _format_version(connection: sqlite3.Connection, path: Path) -> int:
    """Zero for an empty database."""
    size = path.stat().st_size
    tables, application, version, page_size = connection.execute(
        "SELECT (SELECT count(*) FROM sqlite_master), * "
        "FROM pragma_application_id, pragma_user_version, pragma_page_size"
    ).fetchone()
    if 0 < size < _SMALLEST_PAGE:  # SQLite takes a one-byte file for an empty database
        raise _not_a_log(path, "it is not an SQLite database")
    if (tables or application or version) and application != APPLICATION_ID:
        raise _not_a_log(path, "it is another application's database")
    if version > FORMAT_VERSION:
        raise _not_a_log(path, f"its format, {version}, is newer; upgrade taskloom")
    # A checkpoint that ran out of room also leaves part of a page, but the WAL still has it whole.
    if size % page_size and not has_frames(sidecar(path, "wal")):
        raise _damaged(path)
    return int(version)


def has_frames(wal: Path) -> bool:
    with suppress(FileNotFoundError), wal.open("rb") as file:
        return any(file.read(4))  # its header, rather than the zeros that were reserved
    return False


def _not_a_log(path: Path, reason: str) -> LogError:
    return LogError(f"{path} is not a taskloom log that this version can open: {reason}")


def _damaged(path: Path) -> LogError:
    return LogError(
        f"{path} is damaged or truncated; restore it from a backup, "
        f"and move any {path.name}-wal away, which would spoil that"
    )


def _read_only(path: Path) -> LogError:
    places = " and ".join(map(str, _unwritable(path))) or "the files beside it"
    return LogError(f"{path} or its folder is read-only; let this user write to {places}")


def _unwritable(path: Path) -> list[Path]:
    """A missing file is refused too, and another process may make or remove one meanwhile."""
    places = [path.parent, path, *(sidecar(path, part) for part in ("wal", "shm", "lock"))]
    return [p for p in places if p.exists() and not os.access(p, os.W_OK) and p.exists()]
