"""A real engine on a real file, whose steps end when a test says so."""

from taskloom.actors.system.commands import Register, Reopen, StartRun
from taskloom.actors.system.engine import Engine
from taskloom.actors.system.promise import Promise
from taskloom.actors.system.turn import JobEnded, Request
from taskloom.definition.validation import compile_family, runnable_plan
from taskloom.events.ids import Ids
from taskloom.events.instants import SECOND
from taskloom.projections.store import SqliteStore
from tests.actors.context import returned


class HeldWorkers:
    def __init__(self, threads):
        self.capacities = {"thread": threads}
        self.started, self.abandoned = [], []

    def pool(self, task, name, place):
        return "thread"

    def start(self, job, dispatcher):
        self.started.append(job)

    def abandon(self, job):
        self.abandoned.append(job)


class Rig:
    def __init__(self, disk, *tasks, workers=4):
        self.disk = disk
        self.workers = HeldWorkers(workers)
        self.engine = Engine(SqliteStore(disk.writer), self.workers, Ids())
        plans = [runnable_plan(each) for each in compile_family(tasks, known={}).values()]
        self.turn(request(Register(plans)), request(Reopen()))

    def turn(self, *inputs, at=0):
        turn = self.engine.turn(inputs, at * SECOND)
        self.workers.abandoned += turn.abandoned
        for job in turn.started:
            self.workers.start(job, None)
        return turn

    def ask(self, command):
        ((_, answer),) = self.turn(request(command)).answers
        return answer

    def called(self):
        return [(job.run_id, job.step.name) for job in self.workers.started]

    def result(self, position=-1, value=None):
        job = self.workers.started[position]
        return JobEnded(job, returned(job.address.path, value, attempt=job.attempt))

    def status(self, run_id):
        return self.disk.views.entry(run_id).status

    def count(self, type):
        query = "SELECT count(*) FROM events WHERE type = ?"
        return self.disk.reader.execute(query, [type]).fetchone()[0]


def request(command, id=None):
    return Request(command, Promise(), id)


def start(run_id, task="task"):
    return StartRun(run_id, task, {}, None, None, None, "execution")
