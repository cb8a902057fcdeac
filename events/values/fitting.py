"""Seeing, a column at a time, that plain data needs no conversion."""

from taskloom.events.values.columns import Column, columns_of, flattened, kinds_of
from taskloom.events.values.shapes import ANYTHING, Shape


def already_fit(column: Column, shape: Shape) -> bool:
    """False only means that each value has to be looked at."""
    if shape is ANYTHING or not (kinds := kinds_of(column) - shape.ready):
        return True
    kind = kinds.pop()
    choices = [each for each in shape.choices if each.holds(kind)]
    if kinds or kind not in (list, tuple, dict) or len(choices) != 1:
        return False
    [choice] = choices
    if choice.limits or choice.unresolved:
        return False
    column = [value for value in column if type(value) is kind]
    if choice.is_typed_dict:
        columns = columns_of(column)
        return (
            columns is not None
            and choice.required_keys <= columns.keys()
            and all(already_fit(each, choice.value(key)) for key, each in columns.items())
        )
    if choice.length:
        places = zip(*column, strict=True)
        return set(map(len, column)) == {choice.length} and all(
            map(already_fit, map(list, places), choice.parts)
        )
    members, values = choice.member(0), choice.value(None)
    return (members is ANYTHING or already_fit(flattened(column), members)) and (
        values is ANYTHING or already_fit(flattened(map(dict.values, column)), values)
    )
