"""Generated values and annotations, through every kind of worker and a reopening."""

import pytest

from taskloom import Runtime, Step, Task, Var, WaitFor
from tests.events.values import generated
from tests.support import PATIENCE
from tests.taskloom.workers.steps import Awaited

# Fewer where each call is slow. A value is stored and converted by the same code on all of them.
SEEDS = {
    "thread": range(16),
    "async": range(16, 28),
    "process": range(28, 34),
    "cluster": range(34, 38),
}


def task_for(seed, kind):
    """The value comes from a step, as an input and as a signal, and each goes through `relay`."""
    is_async = kind == "async"
    receive = (generated.ReceiveAsync if is_async else generated.Receive)(seed)

    def step(function, name, source=None):
        function = Awaited(function) if is_async and function is not receive else function
        inputs = {"value": Var(source)} if source else {"seed": seed}
        return Step(function, name=name, inputs=inputs, on="thread" if is_async else kind)

    return Task(
        f"case-{seed}",
        step(generated.produce, "made"),
        step(receive, "before", "made"),
        step(generated.relay, "relayed", "made"),
        WaitFor("sent"),
        *(step(receive, f"after_{name}", name) for name in ("relayed", "given", "sent")),
    )


@pytest.mark.parametrize("kind", SEEDS)
def test_each_arrives_with_its_types_and_state(kind, db, request):
    cluster = request.getfixturevalue("dask_client") if kind == "cluster" else None
    tasks = {seed: task_for(seed, kind) for seed in SEEDS[kind]}
    with Runtime(db, cluster=cluster) as rt:
        ids = {
            seed: rt.start(task, {"given": generated.produce(seed)}).id
            for seed, task in tasks.items()
        }
        waiting = set(ids.values())
        for event in rt.events(follow=True):
            if event.type == "done" or event.data.get("name") == "sent":
                waiting.discard(event.actor)
            if not waiting:
                break
    with Runtime(db, tasks.values(), cluster=cluster) as rt:
        for seed, run_id in ids.items():
            rt.signal(run_id, "sent", generated.produce(seed))
        for seed, run_id in ids.items():
            outcome = rt.get(run_id).wait(PATIENCE)
            assert outcome.error is None, seed
            names = ["before", "after_relayed", "after_given", "after_sent"]
            arrived = {outcome.variables[name] for name in names}
            assert arrived == {generated.fingerprint(generated.produce(seed))}, seed
