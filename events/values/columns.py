"""Work on many values at a time, so that Python makes no call for each.

A column is a list of the values that stand in the same place, such as each row's "amount".
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, repeat
from operator import is_, setitem
from typing import Any, TypeAlias

Column: TypeAlias = list[Any]

# Fewer rows than this are not worth taking apart.
MANY = 8


def kinds_of(column: Column) -> set[type]:
    kinds = [type(value) for value in column]
    return {kinds[0]} if kinds and kinds.count(kinds[0]) == len(kinds) else set(kinds)


def columns_of(rows: Sequence[dict[Any, Any]]) -> dict[Any, Column] | None:
    """None unless all the rows have the same keys."""
    return picked(rows) if sum(map(len, rows)) == len(rows[0]) * len(rows) else None


def picked(rows: Sequence[dict[Any, Any]]) -> dict[Any, Column] | None:
    """The same, for rows that are known to have, on average, as many keys as the first."""
    try:
        return {key: [row[key] for row in rows] for key in rows[0]}
    except KeyError:
        return None


def have_same_keys(rows: Sequence[dict[Any, Any]]) -> bool:
    """In the same order."""
    keys = list(rows[0])
    return sum(map(len, rows)) == len(keys) * len(rows) and flattened(rows) == keys * len(rows)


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
    labels = list(groups)
    if not labels or labels.count(labels[0]) == len(labels):
        return work(column, labels[0]) if labels else column
    before: dict[object, Column] = defaultdict(list)
    exhaust(map(list.append, map(before.__getitem__, labels), column))
    after = {label: work(members, label) for label, members in before.items()}
    if all(map(is_, after.values(), before.values())):
        return column
    following = {label: iter(members) for label, members in after.items()}
    return list(map(next, map(following.__getitem__, labels)))
