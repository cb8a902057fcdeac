"""Which inputs a task takes: those that it declares, or else those that its nodes read."""

from collections.abc import Iterator

from taskloom.definition.references import own_references, references, root
from taskloom.events import plans
from taskloom.events.values.declared.schema import Schema, Type
from taskloom.web import forms
from taskloom.web.forms import Field


def fields_of(plan: plans.Plan) -> list[Field]:
    """A plan does not say which parameters have defaults, so only a `Var` can be required."""
    if plan.takes:
        return forms.of_record(plan.takes)
    own = [use.per for use in plan.limits] + ([plan.timeout.var] if plan.timeout else [])
    own = [root(name) for name in own if name]
    required = {*own, *(root(name) for node in plan.nodes for name in own_references(node))}
    schemas = dict(_schemas(plan))
    names = dict.fromkeys([*own, *_read_before_set(plan)])
    return [Field(name, schemas.get(name, ()), name in required) for name in names]


def _read_before_set(plan: plans.Plan) -> Iterator[str]:
    steps = (node for node in plans.descend(plan.nodes) if isinstance(node, plans.Step))
    take_items = {step.name for step in steps if step.takes_item}

    def parameters(step: str) -> tuple[str, ...]:
        return plan.parameters.get(step, ())[step in take_items :]

    written = {"errors"}
    for node in plan.nodes:
        yield from (
            name for name in map(root, references((node,), parameters)) if name not in written
        )
        written |= plans.written_by((node,))


def _schemas(plan: plans.Plan) -> Iterator[tuple[str, Schema]]:
    for node in plans.descend(plan.nodes):
        if isinstance(node, plans.RunTasks):
            yield node.items.var, (Type("list"),)
        elif isinstance(node, plans.If):
            yield node.source.var, forms.YES_OR_NO
