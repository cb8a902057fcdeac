from types import SimpleNamespace

import pytest

from taskloom import Child, Polling, Principal, RunTasks, Task, WaitFor


def invert(number):
    return 1 / number


@pytest.fixture
def runs(rt, clock):
    """A log with a run of each sort, started ten seconds apart. The clock stands at 60."""
    child = Task("child", invert, release="v2")
    good, bad = (Child(child, inputs={"number": number}) for number in (1, 0))
    batch = RunTasks(invert, [1, 0, 2, 0, 4], into="results")
    tasks = {
        "parent": Task("parent", good, good, release="v2"),
        "batch": Task("batch", batch),
        "watch": Task("watch", Polling(good, bad, every=15), release="v2"),
        "waits": Task("waits", WaitFor("go")),
        "invalid": Task("invalid", Polling(invert, every=1)),
        "empty": Task("empty"),
    }
    ids = {}
    for name, task in tasks.items():
        ids[name] = rt.start(task, principal=Principal("ops")).id
        clock.advance(10)
    return SimpleNamespace(**ids)
