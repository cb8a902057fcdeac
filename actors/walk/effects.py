"""The effects with which a node ends, and what a restart makes of those that were undone."""

from collections.abc import Collection
from typing import Any

from msgspec.structs import replace

from taskloom.actors.variables import Variables
from taskloom.actors.walk.handler import NodeHandler
from taskloom.events import plan_queries, plans
from taskloom.events.effects import Effect, Effects
from taskloom.events.errors import BadValue
from taskloom.events.events import Kept
from taskloom.events.values import Value


def of_success(node: NodeHandler[Any], value: Value, given: dict[str, Value]) -> Effects:
    """For a node with an undo. `given` is what it was called with, other than variables."""
    walk, undo = node.walk, node.node.undo
    variables = Variables({**given, node.node.into or node.node.name: value}, node.frame.variables)
    parameters = walk.context.parameters_of(walk.run_id, undo.name)
    read = {name: variables.get(name) for name in parameters if name not in undo.inputs}
    sources = (*undo.inputs.values(), undo.timeout, *(plans.Source(use.per) for use in undo.limits))
    read |= {each.var: _resolved(each, variables) for each in sources if each and each.var}
    found = {name: value for name, value in read.items() if value is not None}
    return (Effect(node.node.name, undo, walk.context.seq, node.idempotency_key(node.path), found),)


def of_cut_call(step: NodeHandler[Any]) -> Effects:
    if not step.walk.notes_trouble:
        return ()
    trouble = f"{step.node.name!r} was cut short, and may have taken effect"
    return (Effect(step.node.name, trouble=trouble, attempt=step.address),)


def followed_by(older: Kept, newer: Kept) -> Kept:
    """A loop or batch knows nothing of the effects that it did not come to, but they stay."""
    known = {effect.seq for effect in newer.effects}
    missed = (
        replace(effect, trouble=effect.trouble or f"{effect.name!r} was not undone")
        for effect in (older.effects if older.actor or newer.actor else ())
        if effect.undo and effect.seq not in known
    )
    return replace(newer, key=older.key, effects=(*newer.effects, *missed))


def without_undone(
    kept: dict[str, Kept], nodes: plans.Nodes, undone: Collection[int]
) -> dict[str, Kept]:
    """What was undone is done again, and must not be taken for a repeat of the earlier call."""
    changed: dict[str, Kept] = {}
    for path, work in kept.items() if undone else ():
        if gone := [each for each in work.effects if each.is_revocable and each.seq in undone]:
            node, again = plan_queries.node_at(nodes, path), Kept()
            if isinstance(node, plans.Step | plans.Child):
                again.key = f"{gone[0].key.partition('~')[0]}~{gone[0].seq}"
            elif isinstance(node, plans.Repeat):
                again = Kept(actor=work.actor, read=work.read, new_keys=work.new_keys)
                again.outdated = work.outdated
                again.effects = tuple(each for each in work.effects if each.seq not in undone)
                again.undone = (*work.undone, *(effect.seq for effect in gone))
            changed[path] = again
    return kept | changed


def _resolved(source: plans.Source, variables: Variables) -> Value | None:
    """The undo fails for one that is not set, if it is ever run."""
    try:
        return variables.resolve(source)
    except BadValue:
        return None
