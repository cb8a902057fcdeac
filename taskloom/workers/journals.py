"""Keeps what attempts log and say of their progress, and has it stored a few times a second.

A step only adds to its journal, which is bounded. Masking and encoding are done for the lines that
are kept, on the thread of the `Flusher`, or on the worker's at the attempt's end.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from itertools import groupby
from typing import Any

import msgspec
import pykka

from taskloom.actors.context import Job
from taskloom.actors.system.dispatcher import Dispatcher, tell
from taskloom.actors.system.mailbox import QuickActor
from taskloom.events.storage.notes import FIRST_LINES, LAST_LINES, Chunk, Line, Notes, Progress
from taskloom.logs import Note, Numbered
from taskloom.workers.masking import Secrets

_FLUSH_SECONDS = 0.25
_LINES_A_CHUNK = 100  # the first lines fill whole chunks
_LINES_A_BREATH = 16


class Capped:
    """The first lines that it is given, and the last. Any thread may add to it."""

    def __init__(self) -> None:
        self._first: list[Numbered] = []
        self._last: deque[Numbered] = deque(maxlen=LAST_LINES)
        self._count = 0
        self._lock = threading.RLock()  # a signal's handler may log

    def add(self, numbered: Numbered) -> None:
        """One that it has seen is passed over."""
        with self._lock:
            if numbered.number >= self._count:
                self._count = numbered.number + 1
                (self._first if numbered.number < FIRST_LINES else self._last).append(numbered)

    def take(self) -> list[Numbered]:
        with self._lock:
            taken = [*self._first, *self._last]
            self._first.clear()
            self._last.clear()
        return taken


class Journal:
    """One attempt's. `on_news` is called when it has something to flush, and had nothing before."""

    def __init__(self, job: Job, secrets: Secrets, on_news: Callable[["Journal"], object]) -> None:
        self.job = job
        self.notes = job.notes = Notes(job.address, job.attempt, job.run_id, job.step.name)
        self._secrets, self._on_news = secrets, on_news
        self._lines = Capped()
        self._progress: Progress | None = None
        self._has_news = self._has_ended = False
        self._flushing = threading.Lock()

    def add(self, note: Note) -> None:
        if isinstance(note, Numbered):
            self._lines.add(note)
            if note.number % _LINES_A_BREATH == _LINES_A_BREATH - 1:
                time.sleep(0)  # or each statement of a turn would wait 5 ms for the GIL
        elif not self._has_ended:
            self._progress = note
        if not self._has_news:
            self._has_news = True
            self._on_news(self)

    def end(self) -> None:
        self._has_ended, self._progress = True, None
        self.flush()

    def flush(self) -> None:
        with self._flushing:
            self._has_news = False
            lines, progress = self._lines.take(), self._progress
            if lines or progress:
                self._secrets.refresh()
            for _, members in groupby(enumerate(lines), _chunk_of):
                chunk = [each for _, each in members]
                encoded = msgspec.json.encode([self._masked(each.line) for each in chunk])
                self.notes.chunks.append(Chunk(chunk[0].number, len(chunk), encoded.decode()))
            self.notes.progress = progress and Progress(progress.share, self._mask(progress.words))

    def _masked(self, line: Line) -> Line:
        return line._replace(message=self._mask(line.message), fields=self._mask(line.fields))

    def _mask(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {self._mask(name): self._mask(value) for name, value in data.items()}
        if isinstance(data, list):
            return list(map(self._mask, data))
        return self._secrets.mask(data) if isinstance(data, str) else data


def _chunk_of(placed: tuple[int, Numbered]) -> tuple[int, int]:
    """A chunk's lines are numbered from its first, so none may be missing."""
    place, (number, _) = placed
    return number // _LINES_A_CHUNK, number - place


class Journals:
    """Most attempts have nothing to say, so they get a journal only with their first note."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._open: dict[Job, Journal] = {}
        self._flusher: pykka.ActorRef[Flusher] | None = None
        self._dispatcher: Dispatcher | None = None
        self._stopping = threading.Event()
        self._lock = threading.RLock()

    def add(self, job: Job, dispatcher: Dispatcher, note: Note) -> None:
        """What comes after the attempt's end is dropped."""
        if (journal := self._open.get(job)) is None:
            with self._lock:
                if job.has_returned:
                    return
                self._dispatcher = dispatcher
                if not (self._flusher or self._stopping.is_set()):
                    self._flusher = Flusher.start(dispatcher.post_notes, self._stopping)
                if job not in self._open:
                    self._open[job] = Journal(job, self._secrets, self._tell_flusher)
                journal = self._open[job]
        journal.add(note)

    def end(self, job: Job) -> None:
        with self._lock:
            job.has_returned, journal = True, self._open.pop(job, None)
        if journal:
            journal.end()

    def close(self) -> None:
        with self._lock:
            self._stopping.set()
        if self._flusher and self._dispatcher:
            self._flusher.stop()
            for job, journal in list(self._open.items()):
                journal.flush()
                self._dispatcher.post_notes(job)

    def _tell_flusher(self, journal: Journal) -> None:
        """An attempt that ends in time for the last turn brings its lines along, without one."""
        if self._flusher:
            tell(self._flusher, journal)


class Flusher(QuickActor):
    """It is told of each journal that has news. Setting `stopping` cuts its pause short."""

    def __init__(self, store: Callable[[Job], None], stopping: threading.Event) -> None:
        super().__init__()
        self._store, self._stopping = store, stopping
        self._journals: set[Journal] = set()

    def on_receive(self, message: Journal | None) -> None:
        """None stands for the next flush, so that those told of meanwhile are in it."""
        if message is not None:
            if not self._journals:
                self._flush_later()
            self._journals.add(message)
            return
        journals, self._journals = self._journals, set()
        for journal in journals:
            # While the log cannot be written, the lines stay where the cap bounds them.
            is_behind = not journal.notes.are_stored
            if not is_behind:
                journal.flush()
            if is_behind or not journal.notes.are_stored:
                self._journals.add(journal)
                self._store(journal.job)
        if self._journals:
            self._flush_later()

    def _flush_later(self) -> None:
        if not self._stopping.wait(_FLUSH_SECONDS):
            tell(self.actor_ref, None)
