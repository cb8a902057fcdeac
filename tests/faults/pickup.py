"""Times a client's `start`, from the call until a runtime in another process has committed it.

python -m tests.faults.pickup
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

from taskloom import Client
from tests.faults.clients import serve, task
from tests.faults.processes import Program

QUIET_SECONDS = 1.1  # by then the runtime is back at its slowest pace of looking


def measure(client, commands, quiet):
    milliseconds = []
    for number in range(commands):
        time.sleep(quiet + random.uniform(0, 0.03))
        began = time.perf_counter()
        run = client.start(task, {"number": number})
        milliseconds.append(1000 * (time.perf_counter() - began))
        client.views.entry(run.id)  # raises, unless the run is in the log
    slow = sum(taken > 50 for taken in milliseconds)
    return (
        f"{commands} commands, median {statistics.median(milliseconds):.1f} ms, "
        f"slowest {max(milliseconds):.1f} ms, {slow} over 50 ms"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", type=int, default=50)
    commands = parser.parse_args().commands
    with tempfile.TemporaryDirectory() as scratch:
        db = Path(scratch) / "runs.db"
        with Program(serve, db) as runtime:
            runtime.expect("serving")
            print("after a quiet second:", measure(Client(db), commands, QUIET_SECONDS))
            print("one after another:", measure(Client(db), 10 * commands, 0))
