"""Chooses where to cut, and checks each disk."""

import itertools
import json
import random
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from taskloom import Client, Runtime
from taskloom.testing import VirtualClock
from tests.events.storage import version_1
from tests.faults.power_cuts import disk, workload
from tests.faults.power_cuts.recording import Said, Sync, record
from tests.faults.processes import check_integrity, query
from tests.support import check_log

_RAM = Path("/dev/shm")
_EVENTS = "SELECT * FROM events ORDER BY seq LIMIT ?"


class Cut(NamedTuple):
    position: int
    stage: str
    syncing: str
    acknowledged: int
    problem: str | None


def run(cuts, rounds, seed, synchronous):
    chance = random.Random(seed)
    with _scratch() as folder:
        folder.mkdir()
        workload.make_old_logs(folder)
        old_events = query(folder / "vacuumed.db", _EVENTS, -1)
        command = [sys.executable, "-m", workload.__name__, folder, str(rounds), synchronous]
        root, steps = record(command, folder)
        real_files = _files_in(folder)

    chosen, facts, passed = _choose(steps, cuts, chance), defaultdict(list), {}
    for position, step in enumerate(steps):
        for stage, syncing in chosen[position]:
            with _scratch() as folder:
                root.build(folder, disk.at_random(chance), {})
                problem = _problem(folder, facts, old_events, passed)
            yield Cut(position, stage, syncing, sum(map(len, facts.values())), problem)
        if isinstance(step, Sync):
            step.node.sync(before=step.began)
        elif not isinstance(step, Said):
            step.node.unsynced[position] = step
        elif "log" in (fact := json.loads(step.line)):
            facts[fact["log"]].append(fact)

    with _scratch() as folder:
        root.build(folder, lambda change: [change], {})
        assert _files_in(folder) == real_files, "the recording has missed a change"


def _choose(steps, cuts, chance):
    """Just before a sync ends, since any disk that an earlier cut could leave, this one can too.

    Each kind of file in each stage gets its share, however seldom it is synced.
    """
    points, stage = defaultdict(list), None
    for position, step in enumerate(steps):
        if isinstance(step, Said):
            stage = json.loads(step.line).get("stage", stage)
        elif isinstance(step, Sync):
            points[stage, _kind_of(step)].append(position)
    for positions in points.values():
        chance.shuffle(positions)
    turns = itertools.zip_longest(*([(at, kind) for at in points[kind]] for kind in points))
    each_once = filter(None, itertools.chain.from_iterable(turns))
    chosen = defaultdict(list)
    for position, kind in itertools.islice(itertools.cycle(each_once), cuts):
        chosen[position].append(kind)
    return chosen


def _kind_of(sync):
    if isinstance(sync.node.certain, dict):
        return "the inbox" if "-inbox" in str(sync.path) else "the folder"
    if sync.path.suffix == ".draft":
        return "a command"
    return "a journal" if sync.path.name.endswith(("-wal", "-journal")) else "a log"


def _problem(folder, facts, old_events, passed):
    """A log that has passed with the very same files and facts is not opened again."""
    on_disk = _files_in(folder)
    for name in sorted({"runs.db", *facts, *(file.name for file in folder.glob("*.db"))}):
        its_files = {file: data for file, data in on_disk.items() if str(file).startswith(name)}
        state = its_files, len(facts.get(name, []))
        if passed.get(name) == state:
            continue
        try:
            _check(folder / name, facts.get(name, []))
            if name in workload.OLD_LOGS:
                kept = query(folder / name, _EVENTS, len(old_events))
                assert kept == old_events, "the old events have changed"
        except Exception as error:
            return f"{name}: {error!r}"
        passed[name] = state
    return None


def _check(log, facts):
    if facts:  # a reader comes first, since a runtime would do lost work again
        check_log(log)
        client = Client(log)
        for fact in facts:
            if "gave" in fact:
                assert client.get(fact["run"]).result(0) == fact["gave"], fact
    clock = VirtualClock(version_1.START)
    with Runtime(log, workload.TASKS, clock=clock) as rt:
        clock.advance()
        for fact in facts:
            if "run" in fact:
                run = rt.get(fact["run"])
                assert "will_give" not in fact or run.result(0) == fact["will_give"], fact
    check_log(log)
    check_integrity(log)


@contextmanager
def _scratch():
    with tempfile.TemporaryDirectory(dir=_RAM if _RAM.is_dir() else None) as parent:
        yield Path(parent).resolve() / "disk"


def _files_in(folder):
    """Not the index of a write-ahead log, which is written in memory, and rebuilt at opening."""
    files = (file for file in folder.rglob("*") if file.is_file() and file.suffix != ".db-shm")
    return {file.relative_to(folder): file.read_bytes() for file in files}
