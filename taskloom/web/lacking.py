"""The inputs without which a run would fail, for a task that does not declare them."""

from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping
from typing import TypeAlias

from taskloom.actors.variables import ERRORS, ITEM, OUTCOME
from taskloom.definition.references import own_references, root
from taskloom.events import plan_queries, plans, values
from taskloom.events.values import Value

Known: TypeAlias = ChainMap[str, Value | None]  # None for a variable that only the run will know


def lacking(plan: plans.Plan, inputs: Mapping[str, Value]) -> list[str]:
    """The inputs also say which way an If goes, and which keys the items of a batch have."""
    known = ChainMap[str, Value | None]({ERRORS: None, **inputs})
    own = [root(name) for name in own_references(plan) if root(name) not in known]
    return list(dict.fromkeys([*own, *_in_nodes(plan.nodes, known, plan.required)]))


def _in_nodes(
    nodes: plans.Nodes, known: Known, required: plans.Parameters, batch: Collection[str] = ()
) -> Iterator[str]:
    """`batch` has the names in the `inputs=` of the batch whose template they are."""
    known = known.new_child()
    for node in nodes:
        if node.on_failure != "ignore":
            step = node.function if isinstance(node, plans.If) else node
            wanted = [root(name) for name in own_references(node) if name not in known]
            if isinstance(step, plans.Step):
                names = required.get(step.name, ())
                left = [name for name in names if name not in step.inputs and name not in batch]
                wanted += left[step.takes_item :]  # the first may get the item
            yield from (name for name in wanted if name not in known)
            yield from _inside(node, known, required)
        known.update(dict.fromkeys(plan_queries.written_by((node,))))


def _inside(node: plans.Node, known: Known, required: plans.Parameters) -> Iterator[str]:
    """Only what is sure to be reached counts."""
    match node:
        case plans.If():
            if node.source.var and (value := known.get(node.source.var)):
                yield from _in_nodes(node.branches[not values.decode(value)], known, required)
        case plans.RunTasks():
            value = known.get(node.items.var) if node.items.var else node.items.value
            if items := values.split(value) if value else None:
                keys = {key for item in items for key in values.fields(item)}
                inner = known.new_child(dict.fromkeys([ITEM, *keys, *node.inputs]))
                yield from _in_nodes(node.body, inner, required, node.inputs)
        case plans.SubTask(times=plans.Source() as times):
            value = known.get(times.var) if times.var else times.value
            if value and values.decode(value):
                yield from _in_nodes(node.body, known, required)
        case plans.Repeat():
            yield from _in_nodes(node.body, known, required)
        case plans.Parallel() if node.first:
            pass  # a race may be won without the branch that fails
        case plans.Group():
            given = plan_queries.written_by((node,)) if isinstance(node, plans.Graph) else set()
            given |= {OUTCOME} if isinstance(node, plans.Always) else set()
            inner = known.new_child(dict.fromkeys(given))
            for branch in node.branches:
                yield from _in_nodes(branch, inner, required)
