"""A context that only takes notes. Tests read: given events, when a message, then events."""

from taskloom.actors.context import ParentScope
from taskloom.actors.messages import Failure, Success
from taskloom.actors.system import loading
from taskloom.actors.task_run import TaskRun
from taskloom.actors.variables import Variables
from taskloom.definition.nodes.base import Task
from taskloom.definition.validation import compile_family, runnable_plan
from taskloom.events.events import RunCreated
from taskloom.events.instants import SECOND
from taskloom.events.storage.log import Stored
from taskloom.events.types import Address, Error
from taskloom.events.values import encode

BOOM = Error("ValueError", "boom")
PARENT = Address("run", "0.0")


class FakeContext:
    def __init__(self, actor, plan):
        self.plan = plan
        actor.context = self
        self.actor = actor
        self.now = 0
        self.busy = False
        self.hold = None  # the answer to every step that asks to start
        self.slots = 0  # how many more requests for limits are granted
        self.newest = "digest"
        self.histories = {}
        self.events, self.sent, self.jobs, self.orders, self.abandoned = [], [], [], [], []

    def given(self, *events):
        """As a load would: the actor decides nothing."""
        for event in events:
            self.actor.apply(event, self.now)
        return self

    def when(self, *messages, at=None):
        """Gives the events that the messages cause. `at` is in seconds."""
        self.now = self.now if at is None else at * SECOND
        self.events, self.sent = [], []
        for message in messages:
            self.actor.receive(message)
        return self.events

    def remember(self, actor_id, *events):
        self.histories[actor_id] = [Stored(0, event) for event in events]

    # What the actor sees

    def record(self, actor_id, event):
        self.events.append(event)

    def send(self, to, message):
        self.sent.append((to, message))

    def defer(self, order, to, message):
        self.send(to, message)

    def waiting_for_signal(self, run_id, name, match):
        return next((node.address for node in self.actor.progress.open.values()), None)

    def announce(self, actor, ended):
        self.sent.append(("subscribers", ended.status))

    def mark_start(self, id, run, is_round=False):
        return {}

    def spawn(self, scope):
        return "nested"

    def child(self, order):
        self.orders.append(order)
        return "child"

    def newest_plan(self, task):
        return self.newest

    def admit(self, job, *, queued):
        if self.hold is None:
            self.jobs.append(job)
        return self.hold

    def may_take(self, holder, allowances):
        self.slots, had = max(self.slots - 1, 0), self.slots
        return had > 0

    def abandon(self, address):
        self.abandoned.append(address.path)

    def is_running(self, address):
        return False

    def paused_by(self, run_id):
        return getattr(self.actor, "paused_by", ())

    def was_paused(self, run_id):
        return False

    def running_suspects(self):
        return 0

    def plan_of(self, run_id):
        return self.plan

    def parameters(self, plan):
        return plan.parameters

    def history(self, actor_id, whole=False):
        return iter(self.histories[actor_id])

    def pages(self, actor_id, size, type=""):
        yield [event for _, event in self.histories[actor_id]], 0


def fetch():
    pass


def store():
    pass


def plan_of(*nodes):
    return runnable_plan(compile_family([Task("task", *nodes)], known={})["task"])


def run_of(*nodes, **fields):
    created = RunCreated(task="task", plan="digest", release="default", **fields)
    plans = {"digest": plan_of(*nodes), "newer": plan_of(store)}
    return FakeContext(TaskRun("run", created, plans.get), plans["digest"]).given(created)


def actor_of(node, **variables):
    """A loop or batch that stands first in a run with these variables."""
    run = RunCreated(task="task", plan="digest", release="default")
    outer = Variables({name: encode(value) for name, value in variables.items()})
    scope = ParentScope(plan_of(node).nodes[0], outer, "run", run, "run", "0.0")
    return FakeContext(loading.nested("nested", scope), plan_of(node))


def returned(path, value=None, attempt=1):
    return Success(path=path, attempt=attempt, data=encode(value))


def raised(path, attempt=1):
    return Failure(path=path, attempt=attempt, error=BOOM, retryable=True)


def types(events):
    return [event.type for event in events]
