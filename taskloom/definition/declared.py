"""`takes=`, as a plan has it. BadValue refuses one."""

from taskloom.definition import arguments
from taskloom.events.values.declared.schema import Schema, Type


def inputs(takes: object) -> Type | None:
    if takes is None:
        return None
    # Only a program that has something to convert imports what reads annotations.
    from taskloom.events.values.declared.describing import describe_record

    record = describe_record(takes)
    for field in record.fields:
        arguments.variable(field.name, "a field of takes")
    return record


def signal(takes: object) -> Schema:
    if takes is None:
        return ()
    from taskloom.events.values.declared.describing import describe

    return describe(takes)
