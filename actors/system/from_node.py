"""`restart(from_node=)`: carries what came before that node over to the newest plan, by name."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from taskloom.actors.reads import CHANGED
from taskloom.actors.walk.dataflow import following, outwards
from taskloom.actors.walk.handler import NodeHandler
from taskloom.events import plan_queries, plans, values
from taskloom.events.effects import Effects
from taskloom.events.errors import NotAllowed, NotFound, listing
from taskloom.events.events import Kept


def locate(plan: plans.Plan, label: str) -> str:
    """The path of the node that `from_node` names."""
    labels, nodes = plan_queries.labels(plan), dict(plan_queries.positions(plan))
    if path := next((path for path, name in labels.items() if name == label), None):
        return path
    if several := [labels[path] for path in labels if nodes[path].name == label]:
        raise NotAllowed(f"several nodes are called {label!r}; give one of {listing(several)}")
    for path, node in nodes.items():
        inside = plans.descend(node.body) if isinstance(node, plans.Repeat) else ()
        if any(inner.name == label for inner in inside):
            raise NotAllowed(
                f"{label!r} is inside a loop or batch, which is redone only as a whole; "
                f"give from_node={labels[path]!r}"
            )
    there = listing(list(labels.values()))
    raise NotFound(f"task {plan.task!r} has no node called {label!r}; there is {there}")


def carry_over(
    kept: dict[str, Kept], key_prefix: str, old: plans.Plan, new: plans.Plan, label: str
) -> dict[str, Kept]:
    """From the old plan's paths to the new one's. An earlier step keeps its idempotency key."""
    start, before = locate(new, label), {name: (path, node) for name, path, node in _numbered(old)}
    is_redone, carried = _from(new.nodes, [start]), {}
    for name, path, node in _numbered(new):
        if name in before and not is_redone(path):
            old_path, old_node = before[name]
            work = kept.get(old_path, Kept())
            if _is_walked_again(old_node, node, work, holds_start=path in outwards(start)):
                work = Kept(key=work.key)
            is_outdated = bool(work.actor) and not _alike(old_node, node)
            if is_outdated and not (work.succeeded or work.error):
                raise NotAllowed(
                    f"{node.name!r} was left unfinished, and its definition has changed since; "
                    f"give from_node={plan_queries.labels(new)[path]!r} to redo it too"
                )
            carried[path] = replace(
                work,
                read=work.read | dict.fromkeys(_changed_options(old_node, node), CHANGED),
                key=work.key or (None if work.succeeded else f"{key_prefix}.{old_path}"),
                outdated=work.outdated or is_outdated,
            )
    return carried


def redone_effects(
    kept: dict[str, Kept], carried: dict[str, Kept], old: plans.Plan, new: plans.Plan, label: str
) -> Effects:
    """Those of the old nodes that are to be redone, and of any after them that are now gone."""
    start, paths = locate(new, label), {name: path for name, path, _ in _numbered(old)}
    is_redone = _from(new.nodes, [start])
    redone = [paths[name] for name, path, _ in _numbered(new) if name in paths and is_redone(path)]
    was_redone = _from(old.nodes, redone)
    staying = {effect.seq for work in carried.values() for effect in work.effects}
    found = {
        effect.seq: replace(effect, trouble="")  # an undo that has failed is tried again
        for path, work in kept.items()
        if was_redone(path)
        for effect in work.effects
        if effect.undo and effect.seq not in staying
    }
    return tuple(found.values())


def _from(nodes: plans.Nodes, starts: list[str]) -> Callable[[str], bool]:
    """The test for a path that is one of these, inside one or after one."""
    follows, among = following(nodes, starts), set(starts)
    return lambda path: follows(path) or not among.isdisjoint(outwards(path))


def _numbered(plan: plans.Plan) -> Iterator[tuple[str, str, plans.Node]]:
    """With labels that stay the same when a later node takes the same name."""
    labels = plan_queries.labels(plan)
    for path, node in plan_queries.positions(plan):
        if label := labels.get(path):
            yield f"{label}#1" if label == node.name else label, path, node


def _is_walked_again(old: plans.Node, new: plans.Node, work: Kept, *, holds_start: bool) -> bool:
    """A group is kept whole only as the kind that it was, and if no node in it is redone."""
    is_group = isinstance(old, plans.Group) or isinstance(new, plans.Group)
    return is_group and bool(work.succeeded or work.error) and (holds_start or old.kind != new.kind)


def _alike(old: plans.Node, new: plans.Node) -> bool:
    """Whether the actor of the one can be taken up by the other. A child has a plan of its own."""
    if isinstance(old, plans.Repeat) and isinstance(new, plans.Repeat):
        return old.kind == new.kind and plan_queries.same(old.body, new.body)
    return old.kind == new.kind


def _changed_options(old: plans.Node, new: plans.Node) -> list[str]:
    was, now = (NodeHandler.by_kind[node.kind].sources(node) for node in (old, new))
    return [
        option
        for option in was | now
        if option not in was.keys() & now.keys()
        or was[option].var != now[option].var
        or not values.same({option: was[option].value}, {option: now[option].value})
    ]
