"""What happens when an actor reaches a node, for each kind of node."""

from __future__ import annotations

from typing import TYPE_CHECKING
from uuid import UUID

from taskloom.actors.context import ChildOrder
from taskloom.actors.messages import Claim, Do, Pause
from taskloom.actors.walk import attempts
from taskloom.actors.walk.frames import Frame
from taskloom.events import plans, values
from taskloom.events.errors import BadValue, KeyConflict, NotAllowed, NotFound
from taskloom.events.events import BranchChosen, Kept, NodeEnded, NodeStarted
from taskloom.events.instants import Instant
from taskloom.events.types import MAX_KEY, Address, Error, Wait, check_name

if TYPE_CHECKING:
    from taskloom.actors.walk.walker import Walker

_NOTHING_KEPT = Kept()


def reach(actor: Walker, frame: Frame) -> None:
    """Opens the frame's next node. One whose data is wrong fails on the spot."""
    node = frame.node
    kept = actor.first_event.kept.get(frame.node_path, _NOTHING_KEPT)
    try:
        if kept.succeeded and not isinstance(node, plans.Group):
            _start(actor, frame, awaited=kept.actor)
            actor.record(
                NodeEnded(frame.node_path, value=kept.value, writes=kept.writes, kept=True)
            )
        else:
            _begin(actor, frame, node, kept)
    except (BadValue, KeyConflict, NotAllowed, NotFound) as error:
        actor.end_node(frame, error=Error.of(type(error).__name__, str(error)))


def _begin(actor: Walker, frame: Frame, node: plans.Node, kept: Kept) -> None:
    context, variables = actor.context, frame.variables
    match node:
        case plans.Step():
            attempts.attempt(actor, frame)
        case plans.If() if node.function and kept.choice is None:
            attempts.attempt(actor, frame)
        case plans.If():
            choice = kept.choice if node.function else variables.read(node.source)
            _start(actor, frame)
            actor.record(BranchChosen(frame.node_path, bool(choice)))
        case plans.Group():
            _start(actor, frame)
        case plans.Sleep():
            _start(
                actor, frame, Wait.TIMER, context.now + variables.span(node.duration, "duration")
            )
        case plans.WaitFor():
            due = context.now + variables.span(node.timeout, "timeout") if node.timeout else None
            _start(actor, frame, Wait.SIGNAL, due)
            context.send(actor.run_id, Claim(node.name, Address(actor.id, frame.node_path)))
        case plans.Child():
            _begin_child(actor, frame, node, kept.actor)
        case plans.Repeat():
            nested = context.spawn(actor.scope(frame))
            _start(actor, frame, Wait.ACTOR, awaited=nested)
            context.send(nested, actor.instruct(Address(actor.id, frame.node_path), kept.actor))


def _begin_child(actor: Walker, frame: Frame, node: plans.Child, redo: str | None) -> None:
    context, variables = actor.context, frame.variables
    address = Address(actor.id, frame.node_path)
    order = ChildOrder(
        task=node.task,
        inputs=variables.resolve_all(node.inputs),
        key=_key(variables.read(node.key)) if node.key else None,
        delay=variables.span(node.delay, "delay") if node.delay else None,
        redo=redo,
        node=address,
        parent_id=actor.parent_id(),
        parent_run=actor.run,
        retention_group=actor.retention_group(),
    )
    child = context.child(order)
    _start(actor, frame, Wait.ACTOR, awaited=child)
    if node.delay:
        context.send(child, Do())
        actor.end_node(frame, value=values.encode(child))
        return
    for pauser in context.paused_by(actor.run_id):
        context.send(child, Pause(pauser))
    context.send(child, Do(address))


def _key(value: object) -> str:
    return check_name(str(value) if type(value) in (int, UUID) else value, "key", MAX_KEY)


def _start(
    actor: Walker,
    frame: Frame,
    wait: Wait = Wait.NODES,
    due: Instant | None = None,
    awaited: str | None = None,
) -> None:
    actor.record(NodeStarted(frame.node_path, frame.node.name, frame.node.kind, due, wait, awaited))
