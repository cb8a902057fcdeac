"""The durable inbox: a folder beside the log, with a file for each command that a client sends.

Only the owner may write to the log, and a folder needs no lock, so it is safe across threads, forks
and kills. A file is renamed into place once it is whole, and synced unless the runtime answers at
once. The runtime logs the command's id with its effect and then removes the file, so a command that
is delivered again is not applied again.
"""

import hashlib
import os
import re
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from taskloom.actors.system.commands import RestartRun, Sendable, StartRun, StartRuns, in_words
from taskloom.actors.system.run_factory import same_inputs
from taskloom.events.events import Sent
from taskloom.events.instants import Instant
from taskloom.events.storage import files
from taskloom.events.storage.syncing import sync_file, sync_folder

LOT = "lot_"  # before the id of a command that starts many runs

_COMMAND_FILE = re.compile(r"\d{20}-\w+\.json")
_LITTER_SECONDS = 3600  # no living client takes this long over one command
_decode = msgspec.json.Decoder(Sendable).decode


class QueuedCommand(NamedTuple):
    name: str
    id: str
    command: Sendable

    def starts(self) -> Sequence[StartRun | RestartRun]:
        if isinstance(self.command, StartRuns):
            return self.command.starts
        return [self.command] if isinstance(self.command, StartRun | RestartRun) else []

    def sent(self) -> Sent | None:
        command, words = self.command, in_words(self.command)
        run_id = (
            command.old_id if isinstance(command, RestartRun) else getattr(command, "run_id", "")
        )
        return Sent(run_id, words, _instant_in(self.name)) if words else None


class Inbox:
    def __init__(self, log: Path) -> None:
        self.folder = files.sidecar(log, "inbox")
        self._log, self._name = log, str(self.folder)
        self._stamps = self.folder / "latest"
        self.is_synced = True  # no removal is left to sync

    # For clients

    def post(
        self, id: str, command: Sendable, is_applied: Callable[[QueuedCommand], bool] | None = None
    ) -> QueuedCommand:
        """Returns once the command is on disk: here, or in the log if `is_applied` soon says so.

        If a waiting command asks for the same run, that one is posted again and given back. A start
        that only the runtime can judge is always posted.
        """
        self._make_folders()
        # A power cut must not tear a claim, which other clients read.
        syncs_first = is_applied is None or _claim_of(command) is not None
        draft = self._write(command, sync=syncs_first)
        try:
            earlier = self._claim(command, draft)
            if earlier and _stands_for(earlier, command):
                draft.unlink()
                id, command, draft = earlier.run_id, earlier, self._write(earlier, sync=True)
            queued = QueuedCommand(f"{self._new_stamp()}-{id}.json", id, command)
            draft.rename(self.folder / queued.name)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
        if not (is_applied and is_applied(queued)):
            if not syncs_first:
                with suppress(FileNotFoundError), (self.folder / queued.name).open("rb") as file:
                    sync_file(file.fileno())
            sync_folder(self.folder)
        return queued

    def holds(self, queued: QueuedCommand) -> bool:
        return (self.folder / queued.name).exists()

    def has_run(self, run_id: str) -> bool:
        return any(run_id in self._ids_in(name) for name in self._commands())

    def start_of(self, run_id: str) -> StartRun | RestartRun | None:
        """The waiting command that is to create that run."""
        for name in self._commands():
            if (id := _id_in(name)) == run_id or id.startswith(LOT):
                with suppress(FileNotFoundError):
                    for start in self.read(name).starts():
                        if start.run_id == run_id:
                            return start
        return None

    def ids(self) -> set[str]:
        """Of the waiting commands, and of the runs that they are to create."""
        return set[str]().union(*map(self._ids_in, self._commands()))

    def claimant(self, *claim: str) -> StartRun | RestartRun | None:
        """The waiting start of a (task, key), or restart of a run."""
        try:
            command = _decode(self._claim_file(claim).read_bytes())
        except FileNotFoundError:
            return None
        return command if isinstance(command, StartRun | RestartRun) else None

    def queued(self) -> Iterator[QueuedCommand]:
        for name in self.names():
            with suppress(FileNotFoundError, ValueError):  # applied meanwhile, or never to be
                yield self.read(name)

    def oldest_stamp(self) -> Instant | None:
        """When the command that has waited longest was sent."""
        oldest = min(self._commands(), default=None)
        return _instant_in(oldest) if oldest else None

    def lock_file(self, subscriber: str) -> Path:
        self._make_folders()
        return self._claim_file((subscriber,)).with_suffix(".lock")

    # For the runtime

    def names(self) -> list[str]:
        """Of the waiting commands, oldest first.

        A listing may miss a command that arrives meanwhile, and yet show a later one. A second
        listing has all that were sent before the last of the first.
        """
        last = max(self._commands(), default=None)
        return sorted(name for name in self._commands() if name <= last) if last else []

    def may_have_commands(self) -> bool:
        """Quicker than `names`, which is left to say what is wrong with the folder."""
        try:
            return os.access(self._name, os.F_OK) and any(self._commands())
        except OSError:
            return True

    def read(self, name: str) -> QueuedCommand:
        """Raises ValueError if the file is not a command."""
        return QueuedCommand(name, _id_in(name), _decode((self.folder / name).read_bytes()))

    def set_aside(self, name: str) -> None:
        (self.folder / name).rename(self.folder / f"{name}.unreadable")

    def remove(self, batch: list[QueuedCommand]) -> None:
        for queued in batch:
            if claim := _claim_of(queued.command):
                self._claim_file(claim).unlink(missing_ok=True)
            (self.folder / queued.name).unlink(missing_ok=True)
        self.is_synced = False

    def sync_removals(self) -> None:
        """It can wait a moment: a command that comes back is known by its receipt for an hour."""
        if not self.is_synced:
            self.is_synced = True
            with suppress(FileNotFoundError):  # the folder has been deleted
                sync_folder(self.folder)

    def sweep(self) -> None:
        """Removes what clients left when they were killed. Call it once the backlog is applied."""
        for file in (self.folder / name for name in self._listing()):
            if file.suffix in (".draft", ".claim"):
                with suppress(FileNotFoundError):
                    if file.stat().st_mtime < time.time() - _LITTER_SECONDS:
                        file.unlink()

    def copy_to(self, other: "Inbox") -> None:
        for queued in self.queued():
            other.post(queued.id, queued.command)

    def _ids_in(self, name: str) -> Collection[str]:
        if (id := _id_in(name)).startswith(LOT):
            with suppress(FileNotFoundError, ValueError):
                return _ids_in_lot(self._log, name)
        return (id,)

    def _commands(self) -> Iterator[str]:
        return filter(_COMMAND_FILE.fullmatch, self._listing())

    def _listing(self) -> list[str]:
        try:
            return os.listdir(self._name)  # noqa: PTH208  (several times as fast on a backlog)
        except FileNotFoundError:
            return []

    def _make_folders(self) -> None:
        """The inner one comes last, so whoever finds it knows that the outer one is on disk."""
        if not self._stamps.is_dir():
            for folder in (self.folder, self._stamps):
                with suppress(FileExistsError):
                    folder.mkdir(mode=0o700)
                    files.share_like(self._log, folder)
                sync_folder(folder.parent)

    def _new_stamp(self) -> str:
        """The time, or more if the clock has gone back: it is above that of any waiting command.

        The highest so far is kept as the name of an empty file, since listing a backlog is slow.
        """
        earlier = [file for file in self._stamps.iterdir() if file.name.isdecimal()]
        highest = max([_highest_at_first(self._log), *(int(file.name) for file in earlier)])
        record = self._stamps / f"{max(time.time_ns(), highest + 1):020}"
        try:
            earlier.pop().rename(record)  # which is quicker than making a file
        except (IndexError, FileNotFoundError):
            with suppress(FileExistsError):  # two commands at once, which need no order
                record.touch(exist_ok=False)
        for file in earlier:
            file.unlink(missing_ok=True)
        return record.name

    def _write(self, command: Sendable, *, sync: bool) -> Path:
        import tempfile

        descriptor, name = tempfile.mkstemp(dir=self.folder, suffix=".draft")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(msgspec.json.encode(command))
                file.flush()
                files.share_like(self._log, Path(name))
                if sync:
                    sync_file(descriptor)
        except BaseException:
            Path(name).unlink()
            raise
        return Path(name)

    def _claim(self, command: Sendable, draft: Path) -> StartRun | RestartRun | None:
        """A hard link is made only once, so of all who ask for one run, the first names it."""
        if claim := _claim_of(command):
            try:
                self._claim_file(claim).hardlink_to(draft)
            except FileExistsError:
                return self.claimant(*claim)
        return None

    def _claim_file(self, claim: tuple[str, ...]) -> Path:
        return self.folder / f"{hashlib.sha256(ascii(claim).encode()).hexdigest()}.claim"


@lru_cache(maxsize=16)
def _ids_in_lot(log: Path, name: str) -> frozenset[str]:
    """Each of its handles asks, and a command's file never changes."""
    lot = Inbox(log).read(name)
    return frozenset([lot.id, *(start.run_id for start in lot.starts())])


@lru_cache
def _highest_at_first(log: Path) -> int:
    """Of the stamps that this process found waiting: a power cut may have undone their record."""
    return max((int(name.partition("-")[0]) for name in Inbox(log).names()), default=0)


def _stands_for(earlier: StartRun | RestartRun, command: Sendable) -> bool:
    """Not if the key may pass to another run, nor if a class may refuse one, or make them equal."""
    if not (isinstance(command, StartRun) and isinstance(earlier, StartRun)):
        return True
    return command.binds_key and (command.meaning is None or same_inputs(earlier, command))


def _instant_in(name: str) -> Instant:
    return int(name.partition("-")[0]) // 1000


def _id_in(name: str) -> str:
    return name.removesuffix(".json").partition("-")[2]


def _claim_of(command: Sendable) -> tuple[str, ...] | None:
    if isinstance(command, StartRun) and command.key:
        return command.task, command.key
    return (command.old_id,) if isinstance(command, RestartRun) else None
