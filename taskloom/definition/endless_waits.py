"""Finds what needs a slot of a limit, when all that there are are held by what waits for it.

It reports only what is certain. The rest is found when it happens, by `actors.system.deadlocks`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from taskloom.definition.references import root
from taskloom.events import plans

_MOST_TASKS_FOLLOWED = 100


class _Held(NamedTuple):
    """How many slots of one allowance the enclosing tasks and components are sure to hold."""

    use: plans.LimitUse
    slots: int
    outermost: str


_Holdings: TypeAlias = tuple[_Held, ...]


def endless_waits(plan: plans.Plan, tasks: Mapping[str, plans.Plan]) -> Iterator[str]:
    problems = _Search(tasks).in_task(plan, ()) if plan.bounds else ()
    return (f"task {plan.task!r}: {problem}" for problem in problems)


class _Search:
    def __init__(self, tasks: Mapping[str, plans.Plan]) -> None:
        self._tasks = tasks
        self._seen: set[tuple[str, _Holdings]] = set()

    def in_task(self, task: plans.Plan, held: _Holdings) -> Iterator[str]:
        if (task.task, held) not in self._seen and len(self._seen) < _MOST_TASKS_FOLLOWED:
            self._seen.add((task.task, held))
            who = f"task {task.task!r}"
            yield from _lacking(task.limits, held, task, who)
            yield from self._in_nodes(task.nodes, _with(held, task.limits, who), task)

    def _in_nodes(self, nodes: plans.Nodes, held: _Holdings, task: plans.Plan) -> Iterator[str]:
        for node in nodes:
            who = f"{node.kind} {node.name!r}"
            uses = node.limits if isinstance(node, plans.Step | plans.Component) else ()
            yield from _lacking(uses, held, task, who)
            if isinstance(node, plans.Group):
                for branch in node.branches:
                    yield from self._in_nodes(branch, _with(held, uses, who), task)
            elif isinstance(node, plans.RunTasks):  # an item may have variables of any name
                yield from self._in_nodes(node.body, tuple(h for h in held if not h.use.per), task)
            elif isinstance(node, plans.Repeat):
                yield from self._in_nodes(node.body, held, task)
            elif isinstance(node, plans.Child) and not node.delay:
                passed = tuple(each for each in held if _is_passed(each.use.per, node))
                for child in filter(None, map(self._tasks.get, node.tasks)) if passed else ():
                    yield from self.in_task(child, passed)
            written = {each.into for each in plans.descend((node,))} if held else set()
            held = tuple(each for each in held if root(each.use.per) not in written)


def _lacking(
    uses: Sequence[plans.LimitUse], held: _Holdings, task: plans.Plan, who: str
) -> Iterator[str]:
    for each in held:
        at_once = task.bounds[each.use.name].at_once if each.use in uses else None
        if at_once is not None and each.slots >= at_once:
            yield (
                f"{who} needs the limit {each.use.name!r}, which {each.outermost} holds while it "
                "waits for that; raise at_once, or take the limit in only one of the two"
            )


def _with(held: _Holdings, uses: Sequence[plans.LimitUse], who: str) -> _Holdings:
    more = [each._replace(slots=each.slots + (each.use in uses)) for each in held]
    return (*more, *(_Held(use, 1, who) for use in uses if all(use != h.use for h in held)))


def _is_passed(per: str, child: plans.Child) -> bool:
    """Whether the child's variable of that name is sure to have its parent's value."""
    name = root(per)
    return not per or child.inputs.get(name) == plans.Source(var=name)
