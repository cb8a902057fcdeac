"""The program that is recorded. It says what has been acknowledged, as soon as it has."""

import json
import logging
import os
import random
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from taskloom import Client, Runtime, Task, WaitFor, backup
from taskloom.events.storage import files
from tests.events.storage import version_1
from tests.support import PATIENCE

OLD_LOGS = {"old.db": "WAL", "vacuumed.db": "DELETE"}  # with their journal modes
WAL_BYTES = 2**18  # a sixteenth of the usual, for that many more checkpoints


def double(number):
    return 2 * number


job = Task("job", double)
approval = Task("approval", WaitFor("approve", into="number"), double)
TASKS = [job, approval]


def make_old_logs(folder):
    for name, mode in OLD_LOGS.items():
        with closing(sqlite3.connect(folder / name)) as connection:
            connection.executescript(version_1.DUMP.read_text(encoding="utf-8"))
            connection.execute(f"PRAGMA journal_mode = {mode}")


def say(**words):
    os.write(1, json.dumps(words).encode())


class Workload:
    def __init__(self, folder, rounds):
        self.folder, self.db = folder, folder / "runs.db"
        self.rounds = rounds
        self.chance = random.Random(0)
        self.facts = []

    def acknowledged(self, endpoint, **fact):
        self.facts.append(fact)
        say(log=endpoint.path.name, **fact)

    def open(self, path):
        rt = Runtime(path, TASKS)
        self.acknowledged(rt)
        return rt

    def start(self, endpoint):
        """One run that only needs starting, and one that needs a signal too."""
        number = self.chance.getrandbits(40)
        padding = self.chance.randbytes(self.chance.choice([0, 100, 10_000])).hex()
        run = endpoint.start(job, {"number": number, "padding": padding}, key=str(number))
        self.acknowledged(endpoint, run=run.id, will_give=2 * number)
        waiting = endpoint.start(approval)
        self.acknowledged(endpoint, run=waiting.id)
        endpoint.signal(waiting.id, "approve", number)
        self.acknowledged(endpoint, run=waiting.id, will_give=2 * number)
        return run

    def finish(self, endpoint):
        run = self.start(endpoint)
        self.acknowledged(endpoint, run=run.id, gave=run.result(PATIENCE))

    def repeat(self, action, endpoint):
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(action, [endpoint] * self.rounds))

    def back_up(self, name):
        say(stage="backup")
        facts = list(self.facts)
        backup(self.db, self.folder / name)
        for fact in facts:
            say(log=name, **fact)

    def run(self):
        say(stage="creation")
        with self.open(self.db) as rt:
            say(stage="commits and checkpoints")
            self.repeat(self.finish, rt)
            self.back_up("live-copy.db")
            say(stage="closing")
            self.finish(rt)  # or a checkpoint just before might leave it nothing to sync

        say(stage="inbox, with no runtime")
        self.repeat(self.start, Client(self.db))
        self.back_up("inbox-copy.db")

        say(stage="inbox, with a runtime")
        if (child := os.fork()) == 0:
            self.open(self.db)
            self.repeat(self.finish, Client(self.db))
            os._exit(0)  # without closing
        assert os.waitpid(child, 0)[1] == 0

        say(stage="reopening after a crash")
        self.chance.seed(1)
        with self.open(self.db) as rt:
            self.repeat(self.finish, rt)

        say(stage="migration")
        for name in OLD_LOGS:
            with self.open(self.folder / name) as rt:
                self.finish(rt)


if __name__ == "__main__":
    folder, rounds, synchronous = sys.argv[1:]
    logging.disable()  # the old logs have runs that are BLOCKED, for want of their code
    files.WAL_BYTES = WAL_BYTES
    if synchronous == "OFF":
        files.sync_commits = lambda connection: connection.execute("PRAGMA synchronous = OFF")
    Workload(Path(folder), int(rounds)).run()
