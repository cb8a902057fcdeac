"""What nodes are called, in history and in messages."""

from collections.abc import Iterable

from taskloom.definition import nodes
from taskloom.definition.nodes import Task, Var


def name_of(thing: object) -> str | None:
    """What history calls a node, or what a node is named after. None if that has no name."""
    # A loop, since this is asked before anything has checked how deep the nodes nest.
    while isinstance(thing, nodes.Node):
        match thing:
            case nodes.Node(name=name) if name is not None:
                return name
            case nodes.Step():
                thing = thing.fn
            case nodes.If():
                thing = thing.condition
            case nodes.RunTasks():
                thing = thing.template
            case nodes.Child():
                thing = thing.task
            case _:
                return type(thing).__name__.lower()
    if isinstance(thing, Task | Var):
        return thing.name
    if callable(thing):
        name = getattr(thing, "__name__", None)
        return None if name == "<lambda>" else name
    return f"{thing!s:.60}"


def label(node: nodes.Node) -> str:
    kind, name = type(node).__name__, name_of(node)
    return kind if name in (None, kind.lower()) else f"{kind} {name!r:.60}"


def place(task: Task, path: Iterable[nodes.Node] = ()) -> str:
    """Such as "task 'publish', SubTask > Step 'upload'"."""
    return ", ".join(filter(None, (f"task {task.name!r:.60}", " > ".join(map(label, path)))))
