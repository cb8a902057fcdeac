"""Work on many values at a time, so that the loop over them runs in C.

A column is a list of the values that stand in the same place, such as each row's "amount".
"""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, repeat
from operator import itemgetter, setitem
from typing import Any, TypeAlias

Column: TypeAlias = list[Any]

# Fewer rows than this are not worth taking apart.
MANY = 8


def kinds_of(column: Column) -> set[type]:
    if len(column) >= MANY:
        kinds = list(map(type, column))
        return {kinds[0]} if kinds.count(kinds[0]) == len(kinds) else set(kinds)
    return set(map(type, column))


def columns_of(rows: Sequence[dict[Any, Any]]) -> dict[Any, Column] | None:
    """None unless all the rows have the same keys."""
    if sum(map(len, rows)) != len(rows[0]) * len(rows):
        return None
    try:
        return {key: list(map(itemgetter(key), rows)) for key in rows[0]}
    except KeyError:
        return None


def have_same_keys(rows: Sequence[dict[Any, Any]]) -> bool:
    keys = rows[0].keys()
    return sum(map(len, rows)) == len(keys) * len(rows) and keys == set().union(*rows)


def put(rows: Iterable[dict[Any, Any]], key: object, column: Iterable[Any]) -> None:
    exhaust(map(setitem, rows, repeat(key), column))


def exhaust(calls: Iterable[object]) -> None:
    deque(calls, maxlen=0)


def flattened(containers: Iterable[Iterable[Any]]) -> Column:
    members: Column = []
    exhaust(map(members.extend, containers))
    return members


def regrouped(members: Column, lengths: Iterable[int]) -> list[Column]:
    """Undoes `flattened`."""
    return list(map(list, map(islice, repeat(iter(members)), lengths)))


def by_group(
    column: Column, groups: Iterable[Any], work: Callable[[Column, Any], Column]
) -> Column:
    """Gives `work` one group's values at a time. If it changes none, the result is `column`."""
    places: dict[object, list[int]] = {}
    for place, group in enumerate(groups):
        places.setdefault(group, []).append(place)
    result = column
    for group, where in places.items():
        before = [column[place] for place in where]
        after = work(before, group)
        if after is not before:
            result = column.copy() if result is column else result
            exhaust(map(result.__setitem__, where, after))
    return result
