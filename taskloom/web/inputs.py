"""Which inputs a task takes: those that it declares, or else those that its nodes read."""

from collections.abc import Iterator

from taskloom.definition.references import own_references, references, root
from taskloom.events import plan_queries, plans, values
from taskloom.events.values.declared.schema import Schema, Type
from taskloom.web import forms
from taskloom.web.forms import BadField, Field, Form
from taskloom.web.lacking import lacking


def fields_of(plan: plans.Plan) -> list[Field]:
    if plan.takes:
        return forms.of_record(plan.takes)
    own, required = list(map(root, own_references(plan))), set(lacking(plan, {}))
    schemas, parameters = dict(_schemas(plan)), _parameters(plan)
    named = {*own, *_read_before_set(plan, {})}
    return [
        Field(name, schemas.get(name, ()), name in required)
        if name in named
        else Field(
            name,
            required=name in required,
            parameter_of=tuple(step for step in parameters if name in parameters[step]),
        )
        for name in dict.fromkeys([*own, *_read_before_set(plan, parameters)])
    ]


def read(plan: plans.Plan, form: Form) -> dict[str, object]:
    given = forms.read(fields_of(plan), form)
    encoded = {name: values.encode(value) for name, value in given.items()}
    for name in () if plan.takes else lacking(plan, encoded):
        raise BadField(Field(name).id, "this is needed, with the other inputs as they are")
    return given


def _parameters(plan: plans.Plan) -> plans.Parameters:
    """Of each function, those that neither its item nor its `inputs=` fills."""
    nodes = (n.function if isinstance(n, plans.If) else n for n in plans.descend(plan.nodes))
    left: plans.Parameters = {}
    for step in (node for node in nodes if isinstance(node, plans.Step)):
        names = plan.parameters.get(step.name, ())[step.takes_item :]
        left[step.name] = (*left.get(step.name, ()), *(n for n in names if n not in step.inputs))
    return left


def _read_before_set(plan: plans.Plan, parameters: plans.Parameters) -> Iterator[str]:
    written = {"errors"}
    for node in plan.nodes:
        read = map(root, references((node,), lambda step: parameters.get(step, ())))
        yield from (name for name in read if name not in written)
        written |= plan_queries.written_by((node,))


def _schemas(plan: plans.Plan) -> Iterator[tuple[str, Schema]]:
    for node in plans.descend(plan.nodes):
        if isinstance(node, plans.RunTasks):
            yield node.items.var, (Type("list"),)
        elif isinstance(node, plans.If):
            yield node.source.var, forms.YES_OR_NO
