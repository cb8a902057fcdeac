"""What a task's declarations show to be wrong before any run. It reports only what is certain."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager

from taskloom.actors.variables import ERRORS, ITEM
from taskloom.definition import rules
from taskloom.definition.arguments import Function
from taskloom.definition.compiler import Compiled
from taskloom.definition.references import own_references, root, scopes
from taskloom.definition.signatures import signature
from taskloom.events import plan_queries, plans, values
from taskloom.events.errors import BadValue, listing
from taskloom.events.values.declared.checking import check_names, conform_fields, suggestion


def unsuited(compiled: Compiled, tasks: Mapping[str, plans.Plan]) -> Iterator[str]:
    """Children whose `inputs=` their tasks do not take, and waits that disagree on a signal."""
    for located, child in rules.children(compiled):
        if record := child.task in tasks and tasks[child.task].takes:
            known = {name: each.value for name, each in child.inputs.items() if not each.var}
            try:
                check_names(child.inputs, record)
                conform_fields(known, record)
            except BadValue as refusal:
                yield f"{located.where}: in its inputs=, {refusal}"
    first: dict[str, plans.WaitFor] = {}
    for located in compiled.located:
        wait = located.planned
        if (
            isinstance(wait, plans.WaitFor)
            and first.setdefault(wait.name, wait).takes != wait.takes
        ):
            yield f"{located.where}: another WaitFor of this name has another takes=; give both one"


def unfilled(
    compiled: Compiled, resources: Collection[str], overrides: Mapping[str, Function]
) -> list[str]:
    """The parameters and Vars that nothing could fill, if the task says what its inputs are."""
    plan = compiled.plan
    if not plan.takes or plan.takes.others == "kept" or compiled.mistakes or compiled.broken_rules:
        return []
    search, where = _Search(compiled, resources, overrides), f"task {plan.task!r}"
    with search.seeing([ERRORS, *(each.name for each in plan.takes.fields if not each.transient)]):
        search.check_vars(own_references(plan), where)
        search.check_nodes(plan.nodes, where)
    return list(dict.fromkeys(search.problems))


class _Search:
    def __init__(
        self, compiled: Compiled, resources: Collection[str], overrides: Mapping[str, Function]
    ) -> None:
        self.problems: list[str] = []
        self._functions = {**compiled.functions, **overrides}
        self._resources = resources
        self._located = {id(each.planned): each for each in compiled.located}
        self._seen = Counter[str]()  # for each variable, how many sources it may have here

    @contextmanager
    def seeing(self, names: Collection[str]) -> Iterator[None]:
        self._seen.update(names)
        yield
        self._seen.subtract(names)

    def check_nodes(self, nodes: plans.Nodes, outer: str, batch: Collection[str] = ()) -> None:
        """`batch` has the names in the `inputs=` of the batch whose template they are."""
        written: list[str] = []
        for node in nodes:
            located = self._located.get(id(node))
            where = located.where if located else f"{outer} > {node.name!r}"
            # A pass sees what any earlier one has set.
            is_loop = isinstance(node, plans.SubTask | plans.Polling)
            with self.seeing(plan_queries.written_by(getattr(node, "body", ())) if is_loop else ()):
                self.check_vars(own_references(node), where)
                self._check_call(node, where, batch)
                self._check_inside(node, where)
            self._seen.update(names := plan_queries.written_by((node,)))
            written += names
        self._seen.subtract(written)

    def check_vars(self, references: Iterable[str], where: str) -> None:
        for each in references:
            if not (self._seen[each] or self._seen[name := root(each)]):
                advice = self._advice(name, ())
                if name in self._resources:
                    advice = "a resource fills only a parameter of its name"
                self.problems.append(f"{where}: nothing sets Var({each!r}); {advice}")

    def _check_call(self, node: plans.Node, where: str, batch: Collection[str]) -> None:
        step = node.function if isinstance(node, plans.If) else node
        if not isinstance(step, plans.Step):
            return
        takes = signature(self._functions[step.name])
        needed = [
            each
            for name, each in takes.parameters.items()
            if not (each.bound or each.optional)
            and not any(name in given for given in (step.inputs, self._resources, batch))
        ]
        # The first may get the item.
        for each in needed[step.takes_item :] if takes.complete else ():
            if each.required and not self._seen[each.name]:
                advice = self._advice(each.name, self._resources)
                self.problems.append(
                    f"{where}: nothing fills the parameter {each.name!r}; {advice}"
                )

    def _check_inside(self, node: plans.Node, where: str) -> None:
        if isinstance(node, plans.Graph):  # to read another's variable is to need that node
            writes = [plan_queries.written_by(branch) for branch in node.branches]
            with self.seeing([name for names in writes for name in names]):
                for branch, own in zip(node.branches, writes, strict=True):
                    self._seen.subtract(own)
                    self.check_nodes(branch, where)
                    self._seen.update(own)
        elif isinstance(node, plans.RunTasks):
            # The items that a variable holds may have any keys.
            if items := not node.items.var and values.split(node.items.value):
                keys = {key for item in items for key in values.fields(item)}
                with self.seeing([ITEM, *keys, *node.inputs]):
                    self.check_nodes(node.body, where, node.inputs)
        else:
            has_item = isinstance(node, plans.Step) and node.takes_item and node.undo
            item = signature(self._functions[node.name]).parameters if has_item else ()
            for inner, given in scopes(node):
                with self.seeing([*given, *item]):
                    self.check_nodes(inner, where)

    def _advice(self, name: str, resources: Collection[str]) -> str:
        there = [each for each in (*+self._seen, *resources) if each != ERRORS]
        return suggestion(name, there) or (
            f"there is {listing(there)}. Add it to takes=, or set it with an earlier node's into="
        )
