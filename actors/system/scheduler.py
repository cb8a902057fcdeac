"""Decides which steps may start, and keeps count of those that run.

A step that may not start yet is not kept here: the log says what it waits for, so a queue of any
length costs no memory and survives a crash. This only knows which queues may have someone in.

A free worker goes to the highest priority, and within that to the run that has fewest, counting
those of its children. Runs that have equally many take turns.
"""

import heapq
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from itertools import takewhile
from typing import Protocol

from taskloom.actors.context import Job, WaitReason
from taskloom.actors.suspicion import MOST_SUSPECTS_AT_ONCE
from taskloom.actors.system.store_protocol import Store, Waiting
from taskloom.events.limits import Line
from taskloom.events.plans import Place
from taskloom.events.types import Address, Wait

_MOST_AT_ONCE = 100  # how many steps leave one queue in one turn
_MOST_HUNG_THREADS = 1_000  # any more count as workers

# The queues of suspects, each with the most that may run at once
_SUSPECTS = {
    WaitReason(Wait.WORKER, "alone" if power == 0 else f"among {2**power}"): 2**power
    for power in range(MOST_SUSPECTS_AT_ONCE.bit_length())
}
_QUEUE_FOR = {most: queue for queue, most in _SUSPECTS.items()}


class Pools(Protocol):
    """What there is to run steps on."""

    @property
    def capacities(self) -> Mapping[str, int]:
        """How many steps each pool of workers takes at once."""

    def pool(self, task: str, name: str, place: Place) -> str | None:
        """The pool for a function, or None if no function is registered under that name."""


class StepScheduler:
    def __init__(self, store: Store, pools: Pools) -> None:
        self.running: dict[Address, Job] = {}
        self.suspects: set[Job] = set()  # the running jobs that have been there at a crash
        self.hung: set[Job] = set()  # those that were given up, and still hold a thread
        self.closed = True  # no step starts and no timer fires
        self._store = store
        self._pools = pools
        self._free = dict(pools.capacities)
        self.backlog: dict[WaitReason, None] = {}
        self._code_changed = True
        self._is_order_stale = False  # a step has come or been given up since the lines were read
        self._starting: dict[Address, Job] = {}
        self._abandoning: dict[Job, None] = {}
        self._queue_for = {pool: WaitReason(Wait.WORKER, pool) for pool in pools.capacities}
        self._assume_queues()

    def admit(self, job: Job, *, queued: bool) -> WaitReason | None:
        address = job.address
        if address in self.running and not self.closed:
            return WaitReason(Wait.ATTEMPT)
        task, step = job.run.task, job.step
        pool = self._pools.pool(task, step.name, step.on)
        if pool is None:
            return WaitReason(Wait.CODE, f"function {step.name!r} of task {task!r}")
        workers = self._queue_for[pool]
        for queue in (
            (_QUEUE_FOR[job.among], workers) if job.suspicion and job.among else (workers,)
        ):
            if self._room(queue) <= 0 or (self.backlog and queue in self.backlog and not queued):
                self.backlog[queue] = None
                self._is_order_stale |= not queued
                return queue
        job.pool = pool
        self.running[address] = self._starting[address] = job
        self._free[pool] -= 1
        if job.suspicion:
            self.suspects.add(job)
        return None

    def abandon(self, address: Address) -> Job | None:
        """Gives the job if it has started, and so may go on running."""
        self._is_order_stale = True
        if job := self._starting.pop(address, None):
            self.release(job)
            return None
        if job := self.running.get(address):
            self._abandoning[job] = None
        return job

    def is_given_up(self, job: Job) -> bool:
        return job.abandoned or job in self._abandoning

    def release(self, job: Job) -> None:
        """The job has really ended, so its worker is free."""
        if self.running.get(job.address) is job:
            del self.running[job.address]
            self._free[job.pool] += 1
            if job.suspicion or job.abandoned:
                self.suspects.discard(job)
                self.hung.discard(job)

    def actors_with_suspects(self) -> list[str]:
        """Those that wait to run alone."""
        return [waiting.actor for waiting in self._store.queue(*_QUEUE_FOR[1], _MOST_AT_ONCE)]

    def code_changed(self) -> None:
        self._code_changed = True

    def has_work(self) -> bool:
        if self.closed or not (self._code_changed or self.backlog):
            return False
        return self._code_changed or max(map(self._room, self.backlog)) > 0

    def dequeue(self, can_wake: Callable[[str], bool]) -> Iterator[Waiting]:
        """The held steps whose turn has come. The caller wakes each before it takes the next.

        One that cannot be woken yet keeps its place, and the next turn goes on from there.
        """
        if self._code_changed:
            self._code_changed = False
            self._find_restored_code()
        for queue in list(self.backlog):
            room = max(0, min(self._room(queue), _MOST_AT_ONCE))
            if room and queue.detail in self._queue_for:
                yield from self._fair_share(queue.detail, room, can_wake)
                if self._store.lines.first_at(queue.detail) is None:
                    del self.backlog[queue]
            elif room:
                waiting = self._store.queue(queue.wait, queue.detail, room + 1)
                woken = list(takewhile(lambda each: can_wake(each.actor), waiting[:room]))
                if len(woken) == len(waiting):
                    del self.backlog[queue]
                yield from woken

    def committed(self) -> tuple[list[Job], list[Job]]:
        """The jobs to give up, and those to start."""
        abandoned = []
        for job in self._abandoning:
            if self.running.get(job.address) is job and not job.abandoned:
                job.abandoned = True
                abandoned.append(job)
                self.suspects.discard(job)
                if job.pool == "thread":
                    self.hung.add(job)
        started, self._starting, self._abandoning = [*self._starting.values()], {}, {}
        return abandoned, started

    def rolled_back(self) -> None:
        for job in self._starting.values():
            self.release(job)
        self._starting.clear()
        self._abandoning.clear()
        self._assume_queues()

    def _fair_share(
        self, pool: str, room: int, can_wake: Callable[[str], bool]
    ) -> Iterator[Waiting]:
        """A line is one run's, with its children. Lines come in the order of their turns."""
        given_up, self._is_order_stale = set(self._abandoning), False
        busy = Counter(
            job.run.retention_group or job.run_id
            for job in self.running.values()
            if job.pool == pool and not (job.abandoned or job in given_up)
        )
        contenders: list[tuple[int, int, int, Line]] = []
        idle = 0
        for turn, line in enumerate(self._store.lines.at(pool)):
            load = busy[line.group]
            contenders.append((-line.priority, load, turn, line))
            if (idle := idle + (load == 0)) == room:  # no later one could come before these
                break
        heapq.heapify(contenders)
        share = room // max(len(contenders), 1) + 2
        ahead: defaultdict[str, deque[Waiting]] = defaultdict(deque)  # read once for many turns
        for turn in range(len(contenders), len(contenders) + room):
            if not contenders or self._is_order_stale:  # the next turn gives out any room
                return
            rank, load, _, line = heapq.heappop(contenders)
            if len(waiting := ahead[line.id]) < 2:
                waiting = ahead[line.id] = deque(self._store.queue(Wait.WORKER, line.id, share))
            if waiting and not can_wake(waiting[0].actor):
                return
            running = len(self.running)
            yield from [waiting.popleft()] if waiting else ()
            if waiting:  # the first may have been held back for another reason
                heapq.heappush(contenders, (rank, load + len(self.running) - running, turn, line))

    def _room(self, queue: WaitReason) -> int:
        if self.closed:
            return 0
        if (free := self._free.get(pool := queue.detail)) is not None:
            is_eased = self.hung and pool == "thread"
            return free + min(len(self.hung), _MOST_HUNG_THREADS) if is_eased else free
        if most := _SUSPECTS.get(queue):
            limits = [job.among for job in self.suspects if job.among]
            return min([most, *limits]) - len(self.suspects)
        return _MOST_AT_ONCE

    def _assume_queues(self) -> None:
        pools = self._queue_for.values()
        self.backlog = dict.fromkeys([*pools, *_SUSPECTS])  # suspects wait for lesser ones
        self._code_changed = True

    def _find_restored_code(self) -> None:
        for waiting in self._store.queues(Wait.CODE):
            run = self._store.entry(waiting.run_id)
            if run and self._pools.pool(run.task, waiting.name, "thread"):
                self.backlog[WaitReason(Wait.CODE, waiting.detail)] = None
