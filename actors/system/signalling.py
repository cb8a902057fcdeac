"""Which signals a run takes, and in what form. A client asks the same of the log."""

from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from taskloom.actors.system.commands import SendSignal
from taskloom.actors.task_run import TaskRun
from taskloom.actors.walk.takers import Takers
from taskloom.actors.walk.walker import Walker
from taskloom.events import plans, values
from taskloom.events.errors import BadValue, NotAllowed, listing
from taskloom.events.plans import Plan
from taskloom.events.values import Value
from taskloom.events.values.declared.schema import Schema

_YES = frozenset({"yes", "y", "true", "t", "on", "1", "ok", "approve", "approved", "accept"})
_NO = frozenset(
    {"no", "n", "false", "f", "off", "0", "reject", "rejected", "deny", "denied", "decline"}
    | {"declined", "nope", "none", "null"}
)
_LONGEST_ANSWER = 100  # bytes


class SignalForm(Struct, frozen=True):
    """How to send a signal that the run can still take."""

    name: str
    is_yes_no: bool  # a condition reads it whole, or it takes a bool
    takes: Schema  # empty if it takes anything
    needs_match: bool
    is_awaited: bool  # a node waits for it now


def yes_or_no(text: str) -> bool:
    """Raises BadValue for what is neither."""
    word = text.strip().strip("\"'").strip().rstrip(".!").casefold()
    if word not in _YES and word not in _NO:
        raise BadValue(f"the signal is a yes or a no, and {text!r:.60} is neither; give yes or no")
    return word in _YES


def check_name(signal: SendSignal, known: list[Plan]) -> None:
    """Refuses one that no node could ever take. `known` are the plans that the run may walk."""
    name, task = signal.name, known[0].task
    matches = {matched for plan in known for matched in plan.first_waits.get(name, ())}
    if not matches:
        names = list(dict.fromkeys(each for plan in known for each in plan.signals()))
        there = f"it waits for {listing(names)}" if names else "it has no WaitFor"
        raise NotAllowed(f"task {task!r} takes no signal called {name!r}; {there}")
    if signal.match and True not in matches:
        raise NotAllowed(f"task {task!r} takes the signal {name!r} with no match; leave it out")
    if not signal.match and False not in matches:
        raise NotAllowed(f"task {task!r} takes the signal {name!r} only with a match; give one")


def can_take(run: TaskRun | None, known: list[Plan], takers: Takers) -> bool:
    """`takers.enough` counts this signal, and any on their way. A run may still be in the inbox."""
    if run:
        takers = replace(takers, enough=takers.enough + run.signals.held(takers.name, takers.match))
    if run and run.began:
        return takers.in_actor(run) >= takers.enough
    return any(takers.in_nodes(plan.nodes) >= takers.enough for plan in known)


def check_can_take(
    signal: SendSignal,
    run: TaskRun | None,
    known: list[Plan],
    find: Callable[[str], Walker],
    on_their_way: int = 0,
) -> None:
    is_repeat = run and signal.key in run.signals.keys
    if is_repeat or can_take(run, known, Takers(signal.name, signal.match, on_their_way + 1, find)):
        return
    which = f"the signal {signal.name!r}" + (f" for {signal.match!r}" if signal.match else "")
    is_answered = on_their_way or (run and run.signals.held(signal.name, signal.match))
    why = "it has been sent already" if is_answered else "each wait for it is over or was skipped"
    raise NotAllowed(f"no node of run {signal.run_id} can still take {which}: {why}")


def as_condition(
    name: str, value: Value, known: list[Plan], plan_of: Callable[[str], Plan | None]
) -> Value:
    """Text that spells a no is true to Python, so it becomes False where a condition reads it."""
    if len(value) < _LONGEST_ANSWER and isinstance(text := values.decode(value), str):
        with suppress(BadValue):
            if not yes_or_no(text) and is_read_whole(name, known, plan_of):
                return values.encode(False)
    return value


def is_read_whole(name: str, known: list[Plan], plan_of: Callable[[str], Plan | None]) -> bool:
    """By an If or an `until=`, also after `inputs=` has passed it on to a batch or a child."""
    unexplored = [each for plan in known for each in plan.signal_readers.get(name, {}).items()]
    unseen: dict[int, plans.Readers] = {}  # for each list of nodes, by its id
    while unexplored:
        variable, readers = unexplored.pop()
        for node in readers:
            if isinstance(node, plans.If):
                return True
            names = [inner for inner, source in node.inputs.items() if source.var == variable]
            for inside in _inside(node, plan_of):
                if id(inside) not in unseen:
                    unseen[id(inside)] = plans.whole_readers(inside)
                unexplored += ((inner, unseen[id(inside)].pop(inner, [])) for inner in names)
    return False


def _inside(
    node: plans.Child | plans.RunTasks, plan_of: Callable[[str], Plan | None]
) -> list[plans.Nodes]:
    if isinstance(node, plans.RunTasks):
        return [node.body]
    return [plan.nodes for plan in map(plan_of, node.tasks) if plan]
