"""Makes the stored log `version_2.sql`, and the commands that wait in its inbox.

python -m tests.events.storage.make_version_2
"""

import logging
import re
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from taskloom import Client, Principal
from taskloom.actors.system import host
from taskloom.actors.system.commands import Drain
from taskloom.actors.walk import batch_checkpoints
from taskloom.actors.walk.nodes import wide
from taskloom.events.storage import files
from tests.events.storage import version_1
from tests.events.storage import version_2 as tasks
from tests.events.storage.version_1 import HOUR, START


@contextmanager
def _a_branch_a_turn():
    with patch.object(wide, "_LEAST_A_TURN", 1), patch.object(host, "_EVENTS_A_TURN", 1):
        yield


class Maker(version_1.Maker):
    def make_history(self):
        with self.open() as rt:
            rt.start(tasks.leaf, key="pruned").wait()
            self.clock.advance(10)
            rt.prune(timedelta(0))
            self.clock.jump(START + timedelta(seconds=5))
            rt.subscribe(lambda notice: None, name="retired")()
            rt.drop_subscriber("retired")
            rt.subscribe(lambda notice: None, name="alerts")
            for task in (tasks.timed_out, tasks.declined):
                rt.start(task, key="ended").wait()

            with _a_branch_a_turn():
                rt.start(tasks.wide, key="ended").wait()

            poller = rt.start(tasks.late, {"total": 0}, key="ended")
            self.clock.jump(self.clock.now() + timedelta(seconds=250))
            poller.stop()
            poller.wait()

    def make_a_fault(self):
        """Damaged while one runtime is up, and then mended, as an operator would."""
        with self.open() as rt:
            run = rt.start(tasks.faulty, key="ended")
        first_event = "WHERE type = 'run_began' AND actor = ?"
        self.execute(f"UPDATE events SET data = '?' || data {first_event}", run.id)
        with self.open(tasks.faulty):
            self.clock.advance(1)
        self.execute(f"UPDATE events SET data = substr(data, 2) {first_event}", run.id)
        with self.open(tasks.faulty) as rt:
            rt.get(run.id).result()

    def make_open_runs(self):
        with self.open(*tasks.TASKS) as rt:
            rt.set_limit("link", at_once=1)
            runs = {task.name: rt.start(task, key="open") for task in tasks.PLAIN}
            for action in (runs["paused"].pause, runs["paused"].resume, runs["paused"].pause):
                action()
            rt.signal(runs["in_race"].id, "go", "given back")
            Client(rt.path).signal(runs["in_batch"].id, "reply", "no", key="once", match="bo")
            self._start_with_options(rt)
            with patch.object(batch_checkpoints, "ITEMS_A_CHECKPOINT", 3):
                for task in (tasks.half_done, tasks.half_paid):
                    rt.start(task, key="open")
                    self.clock.advance()
            self.clock.advance(1)
            for task in ("restarted", "restarted_batch"):
                aborted = rt.get(task=task, key="open")
                aborted.abort()
                rt.restart(aborted.id)

        rt = self.open(*tasks.TASKS)
        self.clock.advance(START + timedelta(seconds=tasks.AGE) - self.clock.now())
        rt._owner.dispatcher.ask(Drain())  # so that the next turn does not come
        with _a_branch_a_turn():
            rt.start(tasks.wide, key="open")
        self.go_on_with_backup(rt)

    def _start_with_options(self, rt):
        rt.start(tasks.restarted, key="open")
        rt.start(tasks.restarted_batch, key="open")
        rt.start(tasks.large, {"every_value": tasks.EVERY_VALUE}, key="open")
        ops = Principal("ops", ["deploy"])
        rt.start(tasks.declared, {"number": "7"}, key="open", principal=ops, labels={"shop": "a"})
        for key, priority in (("first", 0), ("open", 5)):
            rt.start(tasks.by_customer, {"customer": "c7"}, key=key, priority=priority)
        for number in (4, 5):
            rt.start(tasks.leaf, {"number": number}, key="open", debounce=HOUR)
        rt.start(tasks.nightly, key="open").backfill(START - timedelta(days=2), START)

    def store_commands(self):
        client = Client(self.db)
        client.start_many("leaf", [{"number": 20}, {"number": 21}], keys=["stored", "stored too"])
        client.signal(client.get(task="declared", key="open").id, "approved", True)
        client.get(task="paused", key="open").resume()
        shutil.rmtree(tasks.INBOX, ignore_errors=True)
        tasks.INBOX.mkdir()
        for command in files.sidecar(self.db, "inbox").glob("*.json"):
            shutil.copyfile(command, tasks.INBOX / command.name)

    def dump(self):
        """The whole file, with the views as this version derives them."""
        for pragma in ("page_size", "application_id", "user_version"):
            yield f"PRAGMA {pragma} = {self.execute(f'PRAGMA {pragma}')[0][0]};"
        with closing(sqlite3.connect(self.db)) as connection:
            yield from connection.iterdump()


if __name__ == "__main__":
    logging.disable()  # some of its steps fail, and a run is BLOCKED
    with tempfile.TemporaryDirectory() as scratch:
        maker = Maker(Path(scratch))
        maker.make_history()
        maker.make_a_fault()
        maker.make_open_runs()
        maker.store_commands()
        # Tracebacks keep the names of files, but not the folders of whoever ran this.
        lines = (re.sub(r'(File \\?")[^"]*/', r"\1", line) for line in maker.dump())
        tasks.DUMP.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
