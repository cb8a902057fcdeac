"""Runs a lot of seeds. A worker process can import this, but not a package's `__main__`."""

import time
import traceback
from collections import Counter

from tests.simulator.disk import temporary_disk
from tests.simulator.simulation import simulate
from tests.simulator.violation import Violation


def try_seeds(seeds, trace=False):
    """Gives the counts of what happened, and what went wrong by seed."""
    tally, failures = Counter(), {}
    with temporary_disk() as disk:
        for seed in seeds:
            began = time.process_time()
            try:
                tally += simulate(seed, disk, print) if trace else simulate(seed, disk)
            except Violation as violation:
                failures[seed] = str(violation)
            except Exception:
                failures[seed] = traceback.format_exc()
            tally["ms of CPU"] += 1_000 * (time.process_time() - began)
    return tally, failures
