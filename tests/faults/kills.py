"""Kills or stops a busy runtime at random moments, by SIGKILL, SIGTERM and Ctrl-C. Nothing may be
lost or done twice, and since every run is healthy, none may fail or ever be BLOCKED.

python -m tests.faults.kills --kills 1000
"""

import argparse
import itertools
import random
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

from taskloom import Client, LogError, Runtime, Status
from tests.faults import workload
from tests.faults.processes import Program, check_integrity, eventually, say
from tests.support import check_log

OPEN = [status for status in Status if status.is_open]

# SIGKILL goes to the process alone. The others reach its steps' subprocesses as well.
STOPS = {
    "SIGKILL": [signal.SIGKILL],
    "SIGTERM": [signal.SIGTERM],
    "Ctrl-C": [signal.SIGINT],
    "SIGTERM, then Ctrl-C": [signal.SIGTERM, signal.SIGINT],
    "SIGTERM, then SIGKILL": [signal.SIGTERM, signal.SIGKILL],
}
WEIGHTS = [10, 4, 4, 1, 1]


def open_runtime(folder):
    resources = {"journal": str(folder / "journal")}
    return Runtime(folder / "runs.db", workload.TASKS, workers=16, resources=resources)


def work(folder, seed):
    """The victim: it starts runs until it is killed, and notes each start that is acknowledged."""
    folder, chance = Path(folder), random.Random(seed)
    say("opening")
    with open_runtime(folder) as rt:
        rt.start(workload.poller)
        for number in itertools.count():
            task = workload.remote if chance.random() < 0.005 else chance.choice(workload.COMMON)
            workload.append(folder / "starts", rt.start(task, {"number": number}).id, number)
            if number == 0:
                say("working")
            time.sleep(0.01)


def lines(path):
    return [tuple(line.split()) for line in path.read_text().splitlines()]


def blocks(event):
    held = event.type == "step_held" and event.data.get("wait") in ("code", "crash")
    return held or event.type == "fault_found"


class Trial:
    def __init__(self, folder, seed):
        self.folder, self.db = folder, folder / "runs.db"
        self.chance = random.Random(seed)
        self.seen = 0  # events
        self.calls_before_end = {}  # for each ended step, the journal's length when that was seen
        for name in ("journal", "starts"):
            (folder / name).touch()

    def kill_once(self, numbers, during_opening):
        with Program(work, self.folder, self.chance.random()) as victim:
            victim.expect("opening")
            if not during_opening:
                victim.expect("working")
            time.sleep(self.chance.uniform(0, 0.08 if during_opening else 0.4))
            for number in numbers:
                (victim.send if number == signal.SIGKILL else victim.send_to_group)(number)
                time.sleep(self.chance.uniform(0, 0.01))
            statuses = [status for number in numbers for status in (-number, 128 + number)]
            status = victim.wait()
            # Python exits with 1 after Ctrl-C if another thread runs an `eval` meanwhile.
            if status == 1 and victim.errors.endswith("KeyboardInterrupt\n"):
                status = -signal.SIGINT
            assert status in statuses, (status, victim.errors)
            # Its worker processes may complain of the kill, but none of its threads may have died.
            assert "Exception in thread" not in victim.errors, victim.errors
        self.visit()

    def visit(self):
        """With the runtime down: notes which steps have ended, and sends commands to the inbox."""
        try:
            client = Client(self.db)
            names = [row.task for row in client.views.totals()]
        except LogError:
            assert not lines(self.folder / "starts")  # killed before the log was made
            return
        calls = len(lines(self.folder / "journal"))
        for event in client.events(after=self.seen):
            self.seen = event.seq
            if event.type in ("node_ended", "branch_chosen"):
                self.calls_before_end.setdefault(f"{event.actor}.{event.data['path']}", calls)
        if workload.approval.name in names:
            run = client.start(workload.approval)
            client.signal(run.id, "approve", calls)
            workload.append(self.folder / "starts", run.id, calls)

    def finish(self):
        with open_runtime(self.folder) as rt:
            rt.start(workload.poller).stop()

            def all_ended():
                assert not rt.views.execution_history(status="BLOCKED")
                return not rt.views.execution_history(status=OPEN, limit=1)

            eventually(all_ended, seconds=300)
            for run_id, number in lines(self.folder / "starts"):
                assert rt.get(run_id).result(0) == 2 * int(number), run_id
            assert not rt.views.execution_history(status=["FAILED", "ABORTED"])

    def check(self):
        calls = lines(self.folder / "journal")
        assert len(set(calls)) == len(calls), "an attempt was made twice"
        for position, (key, _) in enumerate(calls):
            assert position < self.calls_before_end.get(key, len(calls)), f"{key} ran after its end"
        types, started = Counter(), set()
        for event in Client(self.db).events():
            types[event.type] += 1
            assert not blocks(event), f"a healthy run was BLOCKED: {event}"
            if event.type == "step_started":
                attempt = str(event.data.get("attempt", 1))
                started.add((f"{event.actor}.{event.data['path']}", attempt))
        assert started >= set(calls), "a step ran that the log does not know of"
        check_log(self.db)
        check_integrity(self.db)
        return {
            "acknowledged starts": len(lines(self.folder / "starts")),
            "runs": types["run_created"],
            "events": types.total(),
            "step calls": len(calls),
            "attempts cut short": types["attempt_interrupted"],
        }


def run(folder, kills, seed):
    trial = Trial(folder, seed)
    stops = [*STOPS, *trial.chance.choices(list(STOPS), WEIGHTS, k=kills)][:kills]
    for number, stop in enumerate(stops):
        trial.kill_once(STOPS[stop], during_opening=number % 5 == 0)
    trial.finish()
    return {"kills": kills, **Counter(stops), **trial.check()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name, figure in run(Path(scratch), options.kills, options.seed).items():
            print(f"{name}: {figure:,}")
