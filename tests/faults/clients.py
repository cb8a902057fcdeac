"""Many client processes start runs, while the runtime is killed and reopened under them.

python -m tests.faults.clients --clients 8 --runs 10000
"""

import argparse
import random
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from taskloom import Client, Runtime, Task
from tests.faults.processes import Program, await_cue, check_integrity, query, say
from tests.support import check_log


def double(number):
    return 2 * number


task = Task("double", double)


def serve(db):
    with Runtime(db, [task]) as rt:
        say("serving")
        rt.serve()


def start_runs(db, position, clients, runs):
    """Starts its share of the numbers. Every tenth has a key, and the next client sends it too."""
    position, clients, client = int(position), int(clients), Client(db)
    say("ready")
    await_cue()
    with Path(db).with_name(f"starts-{position}").open("w") as starts:
        for number in range(int(runs)):
            key = f"number-{number}" if number % 10 == 0 else None
            senders = {number % clients, (number + bool(key)) % clients}
            if position in senders:
                print(client.start(task, {"number": number}, key=key).id, number, file=starts)


def run(folder, clients, runs, seed=0, longest_life=1.0):
    db, chance, kills = folder / "runs.db", random.Random(seed), 0
    Runtime(db, [task]).close()
    with ExitStack() as stack:
        senders = [
            stack.enter_context(Program(start_runs, db, position, clients, runs))
            for position in range(clients)
        ]
        for sender in senders:
            sender.expect("ready")
        while any(sender.running for sender in senders):
            with Program(serve, db) as runtime:
                runtime.expect("serving")
                if kills == 0:
                    for sender in senders:
                        sender.proceed()
                time.sleep(chance.uniform(0.1, 1) * longest_life)
                runtime.kill()
                assert runtime.errors == "", runtime.errors
            kills += 1
        for sender in senders:
            sender.finish()  # so none has met "database is locked", or any other error
    starts = [line.split() for file in folder.glob("starts-*") for line in lines_of(file)]
    with Runtime(db, [task]) as rt:
        for (run_id,) in query(db, "SELECT run_id FROM waits WHERE wait = 'crash'"):
            rt.get(run_id).resume()
        for run_id, number in starts:
            assert rt.get(run_id).result(60) == 2 * int(number)
        assert len({int(number) for _, number in starts}) == runs
        assert len(rt.views.execution_history()) == runs
    assert list(folder.glob("runs.db-inbox/*.*")) == []
    check_log(db)
    check_integrity(db)
    [(stored,)] = query(db, "SELECT count(*) FROM events WHERE type = 'run_created'")
    return {"clients": clients, "kills": kills, "calls of start": len(starts), "runs": stored}


def lines_of(file):
    return file.read_text().splitlines()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        figures = run(Path(scratch), options.clients, options.runs, options.seed)
    for name, figure in figures.items():
        print(f"{name}: {figure:,}")
