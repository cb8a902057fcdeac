"""Tasks with undo, graphs and races, for the command line and the dashboard to show and steer."""

from dataclasses import dataclass

from taskloom import (
    Child,
    Component,
    Failed,
    Graph,
    If,
    Parallel,
    RunTasks,
    Sleep,
    Step,
    Task,
    Var,
    WaitFor,
    current,
)


@dataclass
class Order:
    kind: str = "refund"


def reserve():
    return "seat"


def release():
    pass


def linger():
    current().sleep(60)


def fail():
    raise ValueError("no")


def notify():
    pass


refund, exchange = Task("refund", reserve), Task("exchange", reserve)
everything = Task(
    "everything",
    Step(reserve, undo=release),
    Graph(Step(release, after=[fail]), fail, notify, max_running_tasks=2, on_failure="ignore"),
    If(Failed("fail", ValueError), [Child(Var("kind"), among=[refund, exchange], timeout=9)]),
    RunTasks(fail, [1], tolerate=1, failures_into="bad", name="rows"),
    Parallel(WaitFor("yes", match="ann", takes=bool), Sleep(5), first=1, name="race"),
    Parallel(Sleep(5), fail, stop_on_failure=True, name="both"),
    always=[notify],
    takes=Order,
    timeout=3600,
)
OPTIONS = [
    "takes=Order",
    "timeout=3600s",
    "undo=release",
    "max_running_tasks=2",
    "ValueError",
    "among=refund, exchange",
    "timeout=9s",
    "tolerate=1",
    "failures_into=bad",
    'match="ann"',
    "takes=bool",
    "first=1",
    "stop_on_failure=True",
]

lingering = Task(
    "lingering",
    Step(reserve, undo=release),
    Step(reserve, name="charge", undo=linger),
    WaitFor("go"),
    always=[notify],
)
replies = Task(
    "replies", RunTasks(WaitFor("reply", match=Var("item")), ["ann", 7, "007", True, 1.5])
)
late = Task("late", Component("part", Step(fail, on_failure="ignore"), Sleep(9), timeout=1))

nodes = [Step(fail if n == 220 else reserve, name=f"n{n}") for n in range(250)]
wide = Task("wide", Graph(*nodes, WaitFor("go")))
many_undos = Task("many_undos", RunTasks(Step(reserve, undo=release), [*range(250)]), fail)
