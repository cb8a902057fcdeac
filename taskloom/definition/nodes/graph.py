"""Graph, and working out which of its nodes needs which."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Unpack

from taskloom.actors.variables import ERRORS
from taskloom.definition import arguments
from taskloom.definition.arguments import Var, optional
from taskloom.definition.nodes.base import Compiler, Node, NodeLike, Options, name_of
from taskloom.definition.references import references, root
from taskloom.events import plan_queries, plans
from taskloom.events.errors import BadValue, listing
from taskloom.events.instants import Duration


class Graph(Node):
    """Starts each node as soon as those that it needs have ended, in whatever order they stand.

    A node needs those whose variables it reads, and those in its `after=`. A failure skips what
    depends on it, and the rest goes on. The value is a dict of the nodes' values, by name.
    """

    def __init__(
        self,
        *nodes: NodeLike,
        max_running_tasks: int | Var | None = None,
        timeout: Duration | Var | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.nodes = nodes
        self.max_running_tasks = max_running_tasks
        self.timeout = timeout

    def plan(self, compiler: Compiler) -> plans.Graph:
        pairs = compiler.each(self.nodes, "its nodes")
        nodes = [planned for _, planned in pairs]
        index = _Index(nodes)
        is_whole = len(pairs) == len(self.nodes)  # or else a name may be that of a faulty node
        needs = []
        for number, (written, planned) in enumerate(pairs):
            read = index.providers(references((planned,), compiler.parameters)) - {number}
            after = index.named(written.after, planned.name) if is_whole else ()
            needs.append(tuple(sorted(read.union(after))))
        _refuse_cycle(needs, nodes)
        return plans.Graph(
            branches=tuple((node,) for node in nodes),
            needs=tuple(needs),
            max_running_tasks=optional(
                arguments.count, self.max_running_tasks, "max_running_tasks"
            ),
            timeout=arguments.timeout(self.timeout),
            **self.common(),
        )


class _Index:
    """Finds a graph's nodes, by number."""

    def __init__(self, nodes: list[plans.Node]) -> None:
        self._by_name: dict[str, int] = {}
        self._by_variable: dict[str, set[int]] = defaultdict(set)
        for number, node in enumerate(nodes):
            if self._by_name.setdefault(node.name, number) != number:
                raise BadValue(f"two of its nodes are called {node.name!r}; give one of them name=")
            failures = (
                f"{ERRORS}.{inner.name}"
                for inner in plans.descend((node,))
                if not (isinstance(inner, plans.If) and inner.borrows_name)
            )
            for variable in (*plan_queries.written_by((node,)), *failures):
                self._by_variable[variable].add(number)

    def providers(self, read: Iterable[str]) -> set[int]:
        known = self._by_variable
        return {n for each in read for n in known[each] or known[root(each)]}

    def named(self, after: object, asker: str) -> Iterator[int]:
        for each in [after] if isinstance(after, str) or not isinstance(after, Iterable) else after:
            if (name := each if isinstance(each, str) else name_of(each)) not in self._by_name:
                there = listing(list(self._by_name))
                raise BadValue(f"{asker!r} is after {name!r:.60}, but its nodes are {there}")
            yield self._by_name[str(name)]


def _refuse_cycle(needs: list[tuple[int, ...]], nodes: list[plans.Node]) -> None:
    try:
        TopologicalSorter(dict(enumerate(needs))).prepare()
    except CycleError as error:
        names = [repr(nodes[number].name) for number in reversed(error.args[1])]
        shown = names if len(names) <= 20 else [*names[:10], "...", *names[-10:]]
        raise BadValue(
            f"its nodes wait for each other: {' needs '.join(shown)}; rename a parameter or an "
            "into=, or leave out an after="
        ) from None
