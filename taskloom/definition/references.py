"""Which variables a node refers to, by a `Var` or by a parameter's name."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from msgspec.structs import astuple

from taskloom.actors.variables import ITEM, OUTCOME
from taskloom.events import plans

ParametersOf: TypeAlias = Callable[[str], Iterable[str]]  # a function's, by its step's name


def references(nodes: plans.Nodes, parameters: ParametersOf) -> Iterator[str]:
    """Those of a list of nodes, except to what an earlier node of the list is sure to have set."""
    written: set[str | None] = set()
    for node in nodes:
        found = (*own_references(node, parameters), *_inside(node, parameters))
        yield from (each for each in found if written.isdisjoint((each, _root(each))))
        written.add(node.into)


def own_references(node: plans.Node, parameters: ParametersOf) -> Iterator[str]:
    """Without those of the nodes inside it."""
    for option in astuple(node):
        entries = option.values() if isinstance(option, dict) else option
        for each in entries if isinstance(option, dict | tuple) else [option]:
            if isinstance(each, plans.Source) and each.var:
                yield each.var
            elif isinstance(each, plans.LimitUse) and each.per:
                yield each.per
    if isinstance(node, plans.Step):
        yield from (name for name in parameters(node.name) if name not in node.inputs)
    elif isinstance(node, plans.If) and node.function:
        yield from parameters(node.name)
    elif isinstance(node, plans.Child) and node.among:
        yield node.task


def _inside(node: plans.Node, parameters: ParametersOf) -> Iterator[str]:
    if isinstance(node, plans.Step | plans.Child) and node.undo:
        own = node.into or node.name
        yield from (each for each in own_references(node.undo, parameters) if _root(each) != own)
    elif isinstance(node, plans.Always):
        found = references(node.branches[0], parameters)
        yield from (each for each in found if _root(each) != OUTCOME)
    elif isinstance(node, plans.Group):
        for branch in node.branches:
            yield from references(branch, parameters)
    elif isinstance(node, plans.Repeat):
        given = {ITEM, *node.inputs} if isinstance(node, plans.RunTasks) else set()
        found = references(node.body, parameters)
        yield from (each for each in found if _root(each) not in given)


def _root(reference: str) -> str:
    return reference.partition(".")[0]
