"""Seeing quickly that plain data needs no conversion. False only means that it has to be tried."""

from functools import lru_cache
from itertools import repeat
from typing import Any

from taskloom.events.values.columns import Column, columns_of, flattened, kinds_of
from taskloom.events.values.reading.shapes import ANYTHING, Choice, Shape


def fits(value: Any, shape: Shape, *, has_text_keys: bool) -> bool:
    """Most values are one list or dict of scalars, which is not worth making columns of."""
    kind: type = type(value)
    if (
        (choice := _holder(shape, kind))
        and not (choice.is_typed_dict or choice.length)
        and _are_ready(value, choice.member(0))
        and (kind is not dict or _are_ready(value.values(), choice.value(None)))
    ):
        return True
    return _all_fit([value], shape, has_text_keys)


def _are_ready(members: Any, shape: Shape) -> bool:
    return shape is ANYTHING or shape.ready.issuperset(map(type, members))


@lru_cache(maxsize=1024)
def _holder(shape: Shape, kind: type) -> Choice | None:
    """The one member of the union that takes a collection of this type, and sets it no limits."""
    choices = [each for each in shape.choices if each.holds(kind)]
    if kind not in (list, tuple, dict) or len(choices) != 1:
        return None
    return None if choices[0].limits or choices[0].unresolved else choices[0]


def _all_fit(column: Column, shape: Shape, has_text_keys: bool) -> bool:
    if shape is ANYTHING or not (kinds := (present := kinds_of(column)) - shape.ready):
        return True
    kind = kinds.pop()
    if kinds or (choice := _holder(shape, kind)) is None:
        return False
    if len(present) > 1:
        column = [value for value in column if type(value) is kind]
    if choice.is_typed_dict:
        columns = columns_of(column)
        return (
            columns is not None
            and choice.required_keys <= columns.keys()
            and all(
                _all_fit(each, choice.value(key), has_text_keys) for key, each in columns.items()
            )
        )
    if choice.length:
        places = zip(*column, strict=True)
        return set(map(len, column)) == {choice.length} and all(
            map(_all_fit, map(list, places), choice.parts, repeat(has_text_keys))
        )
    members, values = choice.member(0), choice.value(None)
    if kind is dict and has_text_keys and str in members.ready:
        members = ANYTHING
    return (members is ANYTHING or _all_fit(flattened(column), members, has_text_keys)) and (
        values is ANYTHING or _all_fit(flattened(map(dict.values, column)), values, has_text_keys)
    )
