"""Keys and set members, which must still be hashable and distinct when they come back.

They are given as what msgspec is to write for them.
"""

from collections.abc import Iterable

from taskloom.events.values import form
from taskloom.events.values.columns import Column
from taskloom.events.values.decoding import decode
from taskloom.events.values.form import Value, are_plain, to_json
from taskloom.events.values.storable import Refused


def written_dict(keys: Column, members: Column) -> object:
    if are_plain(keys):
        return dict(zip(keys, members, strict=True))
    return {form.DICT: list(zip(map(Value, _distinct(keys)), members, strict=True))}


def written_set(members: Column) -> list[Value]:
    return list(map(Value, sorted(_distinct(members))))


def _distinct(keys: Iterable[object]) -> list[bytes]:
    texts = list(map(to_json, keys))
    try:
        if len(decode(b'{"$set":[%b]}' % b",".join(texts))) == len(texts):
            return texts
    except TypeError:
        pass
    raise Refused("has keys or members that would not come back as such; use plain ones")
