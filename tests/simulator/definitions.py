"""What the manual says of a node as it is written: its defaults, and what it reads."""

from taskloom import Component, Failed, Graph, If, Parallel, RunTasks, Step, SubTask, Var

_OPTIONS = "condition", "items", "times", "key", "tolerate", "match", "task"


def in_order(nodes):
    return sorted(nodes, key=lambda node: node.ordinal or 0)


def name_of(node):
    """Only the If that stands for an `until=` has none of its own."""
    return node.name or getattr(node.condition, "__name__", None) or node.condition.name


def into_of(node):
    return node.into or (node.name if isinstance(node, Step) else None)


def is_plain(node):
    return isinstance(node, SubTask) and node.times is None and node.until is None


def policy_of(node):
    return node.on_failure or ("continue" if is_plain(node) else "stop")


def body_of(node):
    """What a loop or batch walks each time."""
    if isinstance(node, RunTasks):
        return [node.template]
    return in_order(node.nodes) + ([] if node.until is None else [If(node.until)])


def _branches(node):
    match node:
        case If():
            return [node.then, node.otherwise]
        case Component():
            return [node.nodes]
        case Graph():
            return [[each] for each in node.nodes]
        case Parallel():
            return node.branches
    return []


def sources_of(node):
    """Its `inputs=`, and the options that decide its result, as they are written."""
    options = {name: getattr(node, name, None) for name in _OPTIONS}
    if isinstance(question := options["condition"], Failed):
        options["condition"] = Var(f"errors.{question.node}")
    return options | {f"inputs.{name}": each for name, each in _inputs(node).items()}


def reads_of(node):
    """The variables that it reads. Those that the nodes in a group read are not the group's."""
    names = _own_reads(node)
    return names | reads_inside(node) if isinstance(node, SubTask | RunTasks) else names


def _own_reads(node):
    names = {source.name for source in sources_of(node).values() if isinstance(source, Var)}
    function = getattr(node, "fn", None) or getattr(node, "condition", node)
    return names | (set(getattr(function, "parameters", ())) - _inputs(node).keys())


def written_by(nodes):
    """The variables that they may set for the nodes after them."""
    names = set()
    for node in nodes:
        names |= {into_of(node), getattr(node, "failures_into", None)} - {None}
        names.update(
            *map(written_by, [node.nodes] if isinstance(node, SubTask) else _branches(node))
        )
    return names


def needs_of(node, graph):
    """The numbers of the nodes that it needs. In a graph, no name is set twice."""
    read = {name for each in _all_in(node) for name in _own_reads(each)}
    return [
        number
        for number, other in enumerate(graph.nodes)
        if other is not node
        if other.name in node.after
        or read & written_by([other])
        or read & {f"errors.{getattr(each, 'name', '')}" for each in _all_in(other)}
    ]


def _all_in(node):
    yield node
    lists = [body_of(node)] if isinstance(node, SubTask | RunTasks) else _branches(node)
    for nodes in (*lists, getattr(node, "always", ()), [getattr(node, "undo", None)]):
        for inner in filter(None, nodes):
            yield from _all_in(inner)


def reads_inside(node):
    """What the nodes in it could read of the variables round it."""
    own = set()
    if isinstance(node, RunTasks):
        keys = [set(item) if isinstance(item, dict) else set() for item in _constant(node.items)]
        own = {"item", *_inputs(node), *(set.intersection(*keys) if keys else ())}
    return _unset_reads(body_of(node), own)


def _unset_reads(nodes, written):
    names = set()
    for node in nodes:
        names |= reads_of(node) - written
        is_certain = isinstance(node, Component) and node.on_failure in (None, "stop")
        for branch in _branches(node):
            names |= _unset_reads(in_order(branch), written if is_certain else set(written))
        names |= _unset_reads(in_order(getattr(node, "always", ())), set(written))
        written.add(into_of(node))
    return names


def _constant(items):
    return [] if isinstance(items, Var) else items


def _inputs(node):
    return getattr(node, "inputs", None) or {}
