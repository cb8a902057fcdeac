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
        found = list(own_references(node, parameters))
        for inner, given in scopes(node):
            found += (each for each in references(inner, parameters) if root(each) not in given)
        yield from (each for each in found if written.isdisjoint((each, root(each))))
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


def scopes(node: plans.Node) -> list[tuple[plans.Nodes, list[str]]]:
    """Each list of nodes inside it, with the variables that it gives to that list."""
    match node:
        case plans.Step() | plans.Child() if node.undo:
            return [((node.undo,), [node.into or node.name])]
        case plans.Always():
            return [(node.branches[0], [OUTCOME])]
        case plans.Group():
            return [(branch, []) for branch in node.branches]
        case plans.RunTasks():
            return [(node.body, [ITEM, *node.inputs])]
        case plans.Repeat():
            return [(node.body, [])]
    return []


def root(reference: str) -> str:
    return reference.partition(".")[0]
