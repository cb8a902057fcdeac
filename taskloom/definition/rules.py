"""Where a node may stand, and which tasks may run which."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from taskloom.definition.arguments import Failed
from taskloom.definition.compiler import Compiled, Located
from taskloom.definition.nodes.base import Always, Node
from taskloom.definition.nodes.group import Component, If
from taskloom.definition.nodes.repeat import Polling, RunTasks, SubTask
from taskloom.definition.nodes.step import Step
from taskloom.definition.nodes.wait import Child
from taskloom.events import plan_queries, plans, values
from taskloom.events.instants import HOUR, Span, to_span
from taskloom.events.types import check_names

_DATA_TAGS = frozenset({"db", "datatable"})


def broken_rules(compiled: Compiled, tasks: Mapping[str, Compiled]) -> Iterator[str]:
    by_name: dict[str, list[Located]] = defaultdict(list)
    for located in compiled.located:
        by_name[located.planned.name].append(located)
    for located in compiled.located:
        broken, written = [*_placement(compiled, located)], located.written
        for child in located.planned.tasks if isinstance(located.planned, plans.Child) else ():
            broken += _kinship(compiled, tasks[child]) if child in tasks else ()
        asked = getattr(written, "until" if isinstance(written, SubTask) else "condition", None)
        if isinstance(asked, Failed) and not compiled.mistakes:
            inside = (*located.inside, written)
            broken += _failure_asked_about(inside, asked.node, by_name[asked.node])
        if compiled.task.flat:
            broken += (f"in a flat task, {rule}" for rule in _flat(located))
        yield from (f"{located.where}: {rule}" for rule in broken)
    yield from _hasty_cycle(compiled, tasks)


def children(compiled: Compiled) -> Iterator[tuple[Located, plans.Child]]:
    """One that chooses its task stands for a child for each."""
    for located in compiled.located:
        if isinstance(child := located.planned, plans.Child):
            yield from ((located, replace(child, task=task, among=())) for task in child.tasks)


def _placement(compiled: Compiled, located: Located) -> Iterator[str]:
    match located.planned:
        case plans.Polling() if located.inside:
            yield "Polling may not stand in a component, loop or branch; make it the last node"
        case plans.Polling() if located.planned is not compiled.plan.polling:
            yield "nothing may follow Polling; make it the last node of its task"
        case plans.Child(delay=delay) if delay and _is_inside(located, Polling):
            yield "a Child inside Polling may not have a delay; leave it out"
        case plans.Parallel(first=1):
            pass
        case plans.Parallel(branches=branches) | plans.Graph(branches=branches):
            seen: set[str] = set()
            parts = "nodes" if isinstance(located.planned, plans.Graph) else "branches"
            for written in map(plan_queries.written_by, branches):
                for name in sorted(seen & written):
                    yield f"two {parts} write {name!r}; give one of them another into="
                seen |= written


def _failure_asked_about(
    inside: tuple[Node, ...], name: str, named: list[Located]
) -> Iterator[str]:
    """`named` are the task's nodes of that name. Those of an item are not seen outside it."""
    seen = [
        each
        for each in named
        if all(outer in inside for outer in each.inside if isinstance(outer, RunTasks))
    ]
    if not seen:
        where = "outside a batch " if named else ""
        yield f"no node {where}is called {name!r}; give Failed the name of an earlier node"
    elif all(each.planned.on_failure is None for each in seen):
        yield f'{name!r} leaves failing to its nodes; name one, or give it on_failure="ignore"'
    elif all(_stops(each, inside) for each in seen):
        yield f'a failure of {name!r} would skip this node; give {name!r} on_failure="ignore"'


def _stops(first: Located, inside: tuple[Node, ...]) -> bool:
    """Whether its failure is sure to skip the last of those. A loop's next pass may ask."""
    is_round_it = first.inside == inside[: len(first.inside)]
    runs_anyway = _is_inside(first, SubTask) or any(isinstance(each, Always) for each in inside)
    return first.planned.on_failure == "stop" and is_round_it and not runs_anyway


def _kinship(parent: Compiled, child: Compiled) -> Iterator[str]:
    if child.polls:
        yield "a polling task cannot be a child; start it on its own"
    if child.plan.release != parent.plan.release:
        yield (
            f"the child is of release {child.plan.release!r} and the parent of "
            f"{parent.plan.release!r}; give both the same release="
        )
    if parent.task.flat and any(children(child)):
        yield "in a flat task, a child may have no children of its own; run them from the parent"


def _flat(located: Located) -> Iterator[str]:
    match located.written:
        case Child() as child:
            if child.inputs or child.into:
                yield "no data passes to or from a child; leave out inputs= and into="
            if _is_inside(located, Component, SubTask, RunTasks):
                yield "a Child may not stand in a Component, SubTask or RunTasks; move it out"
        case Step(tags=tags) if _is_inside(located, If):
            if _DATA_TAGS.intersection(check_names(tags, "tags")):
                yield "a step tagged 'db' or 'datatable' may not stand in an If; move it out"


def _is_inside(located: Located, *kinds: type[Node]) -> bool:
    return any(isinstance(outer, kinds) for outer in located.inside)


def _hasty_cycle(compiled: Compiled, tasks: Mapping[str, Compiled]) -> Iterator[str]:
    """Looks for the way back to the task that has the least delay on it."""
    origin, seen = compiled.plan.task, set()
    frontier = [(_delay(child), child.task, located.where) for located, child in children(compiled)]
    heapq.heapify(frontier)
    while frontier and frontier[0][0] < HOUR:
        delay, task, where = heapq.heappop(frontier)
        if task == origin:
            yield f"{where}: the task runs itself; make the delays on the way add up to an hour"
            return
        if task not in seen and task in tasks:
            seen.add(task)
            for _, child in children(tasks[task]):
                heapq.heappush(frontier, (delay + _delay(child), child.task, where))


def _delay(child: plans.Child) -> Span:
    if child.delay is None:
        return 0
    # A Var is checked when the node is reached.
    return HOUR if child.delay.var else to_span(values.decode(child.delay.value), "delay")
