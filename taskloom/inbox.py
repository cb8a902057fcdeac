"""The durable inbox: a folder beside the log, with a file for each command that a client sends.

Only the owner may write to the log, and a folder needs no lock, so it is safe across threads, forks
and kills. A file is synced and then renamed into place. The runtime logs the command's id with its
effect and then removes the file, so a command that is delivered again is not applied again.
"""

import hashlib
import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from taskloom.actors.commands import RestartRun, Sendable, StartRun
from taskloom.events import files

_COMMAND = ".json"
_decode = msgspec.json.Decoder(Sendable).decode


class Letter(NamedTuple):
    name: str
    id: str
    command: Sendable


class Inbox:
    def __init__(self, log: Path) -> None:
        self.folder = files.sidecar(log, "inbox")
        self._stamp = 0

    # For clients

    def post(self, id: str, command: Sendable) -> Letter:
        """Returns once the command is on disk.

        If a waiting command asks for the same run, that one is posted again and given back.
        """
        if not self.folder.is_dir():
            self.folder.mkdir(mode=0o700, exist_ok=True)
            files.sync_folder(self.folder.parent)
        draft = self._write(command)
        try:
            if (earlier := self._claim(command, draft)) is not None:
                draft.unlink()
                id, command, draft = earlier.run_id, earlier, self._write(earlier)
            # Names sort in the order of sending, even if the clock is set back meanwhile.
            self._stamp = stamp = max(time.time_ns(), self._stamp + 1)
            name = f"{stamp:020}-{id}{_COMMAND}"
            draft.rename(self.folder / name)
        finally:
            draft.unlink(missing_ok=True)
        files.sync_folder(self.folder)
        return Letter(name, id, command)

    def holds(self, letter: Letter) -> bool:
        return (self.folder / letter.name).exists()

    def find(self, id: str) -> Sendable | None:
        """The waiting command with that id."""
        for name in self.names():
            if name.endswith(f"-{id}{_COMMAND}"):
                with suppress(FileNotFoundError):
                    return self.read(name).command
        return None

    def claimant(self, *claim: str) -> StartRun | RestartRun | None:
        """The waiting start of a (task, key), or restart of a run."""
        try:
            command = _decode(self._claim_file(claim).read_bytes())
        except FileNotFoundError:
            return None
        return command if isinstance(command, StartRun | RestartRun) else None

    # For the runtime

    def names(self) -> list[str]:
        """Of the waiting commands, oldest first."""
        if not os.access(self.folder, os.F_OK):
            return []
        return sorted(file.name for file in self.folder.iterdir() if file.suffix == _COMMAND)

    def read(self, name: str) -> Letter:
        id = name.removesuffix(_COMMAND).partition("-")[2]
        return Letter(name, id, _decode((self.folder / name).read_bytes()))

    def set_aside(self, name: str) -> None:
        (self.folder / name).rename(self.folder / f"{name}.unreadable")

    def remove(self, letters: list[Letter]) -> None:
        for letter in letters:
            if claim := _claim_of(letter.command):
                self._claim_file(claim).unlink(missing_ok=True)
            (self.folder / letter.name).unlink(missing_ok=True)
        files.sync_folder(self.folder)

    def copy_to(self, other: "Inbox") -> None:
        for name in self.names():
            with suppress(FileNotFoundError):  # applied meanwhile
                letter = self.read(name)
                other.post(letter.id, letter.command)

    def _write(self, command: Sendable) -> Path:
        descriptor, name = tempfile.mkstemp(dir=self.folder, suffix=".draft")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(msgspec.json.encode(command))
                file.flush()
                os.fsync(descriptor)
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


def _claim_of(command: Sendable) -> tuple[str, ...] | None:
    if isinstance(command, StartRun) and command.key:
        return command.task, command.key
    return (command.old_id,) if isinstance(command, RestartRun) else None
