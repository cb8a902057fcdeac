"""Steps that do as a test says and note their calls, and short ways to read the outcome."""

import threading
from typing import NamedTuple

from taskloom import Child, Polling, Step, Task, current
from tests.conftest import START
from tests.support import step_named

MINUTE, HOUR, DAY = 60, 3_600, 86_400


class Call(NamedTuple):
    name: str
    at: float  # seconds since the clock's start
    key: str


class Script:
    def __init__(self, clock):
        self.calls = []
        self._clock = clock
        self._lock = threading.Lock()

    def step(self, name, *results, takes=0):
        """Its calls give `results` in turn, the last from then on. An exception is raised."""
        remaining = list(results or [name])

        def function():
            with self._lock:
                self.note(name)
                result = remaining.pop(0) if len(remaining) > 1 else remaining[0]
            current().sleep(takes)
            if isinstance(result, BaseException):
                raise result
            return result

        function.__name__ = name
        return function

    def undoable(self, name, *results, takes=0, **options):
        """Its undo is called "-NAME"."""
        return Step(self.step(name, *results, takes=takes), undo=self.step(f"-{name}"), **options)

    def failing(self, name, takes=0):
        return self.step(name, ValueError(f"{name} broke"), takes=takes)

    def flaky(self, name, failures=1):
        return self.step(name, *[ValueError(f"{name} broke")] * failures, name)

    def note(self, name):
        """For a step that a test writes itself to call."""
        self.calls.append(Call(name, elapsed(self._clock.now()), current().idempotency_key))

    @property
    def names(self):
        return [call.name for call in self.calls]

    def times(self, name):
        return [call.at for call in self.calls if call.name == name]

    def keys(self, name):
        return [call.key for call in self.calls if call.name == name]


def elapsed(moment):
    return (moment - START).total_seconds()


def poller(*nodes, **schedule):
    """The task "watch", with a child for each node that is named after it."""
    names = (getattr(node, "__name__", None) or node.name for node in nodes)
    children = [Child(Task(name, node)) for name, node in zip(names, nodes, strict=True)]
    return Task("watch", Polling(*children, **(schedule or {"every": MINUTE})))


def rounds(rt):
    return [row for row in rt.views.execution_history() if row.kind == "round"]


def actor_of(rt, id, name):
    """The child run, loop or batch of the node called `name`."""
    return step_named(rt.views, id, name).actor_id


def item_statuses(rt, batch_id):
    return [item.status for item in rt.views.items(batch_id)]


def last_words(rt, actor_id):
    """An actor's outcome and whatever follows it in the log."""
    types = [event.type for event in rt.events() if event.actor == actor_id]
    ends = (index for index, type in enumerate(types) if type in ("succeeded", "failed", "aborted"))
    return types[next(ends, len(types)) :]
