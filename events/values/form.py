"""What a stored value is made of.

A value is one line of JSON. What JSON lacks is an object with a single key that starts with "$",
such as `{"$tuple": [1, 2]}`. Everything between two steps handles this form, so each step gets a
copy, and gets the same one before and after a crash.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import Any, TypeAlias

import msgspec
from msgspec import Raw, Struct

Value: TypeAlias = Raw
State: TypeAlias = dict[str, Any] | None

NULL = Value(b"null")
MAX_BYTES = 128 * 2**20
MAX_DEPTH = 100

COLLECTIONS: dict[type, str] = {tuple: "$tuple", set: "$set", frozenset: "$frozenset"}
CONTAINERS = frozenset([dict, list, deque, *COLLECTIONS])
DICT, DEQUE = "$dict", "$deque"
RECORD, SUBCLASS, RECORDS = "$record", "$subclass", "$records"
# The state that names the places, where the data is a sequence
FIELD_NAMES = "_fields"

DOLLAR = ord("$")  # one byte is found far sooner than several

to_json = msgspec.json.Encoder().encode
from_json = msgspec.json.Decoder().decode


class Named(Struct, eq=False, gc=False):
    """An instance of a user's class, without the class.

    `data` is what a step gets if no annotation asks for the class. `state` has whatever else the
    instance held, by attribute.
    """

    name: str
    data: Any
    state: State = None


class Subclassed(Named, eq=False):
    """One that is equal to its data, as a NamedTuple or a StrEnum is."""


class FrozenDict(dict[Any, Any]):
    """The data of a record that is a key, or a member of a set."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def short_name(name: str) -> str:
    return name.partition("[")[0].replace(":", ".").rpartition(".")[2]


def are_plain(keys: Collection[Any]) -> bool:
    """Whether a JSON object with these keys stands for itself."""
    if not {str}.issuperset(map(type, keys)):
        return False
    return len(keys) != 1 or not next(iter(keys)).startswith("$")


def tagged(tag: str, contents: Iterable[object]) -> list[Any]:
    """What msgspec writes as `{tag: content}`, for each."""
    return list(map(struct_with(tag), contents))


@lru_cache(maxsize=1024)
def struct_with(*keys: str) -> Callable[..., object]:
    """A Struct is made and written in half the time of a dict with the same keys."""
    names = {f"field_{place}": key for place, key in enumerate(keys)}
    return msgspec.defstruct("Row", list(names), rename=names, gc=False)


def has_tags(text: bytes) -> bool:
    return DOLLAR in text and text.find(b'{"$') >= 0


def has_names(text: bytes) -> bool:
    return DOLLAR in text and (text.find(b'{"$record') >= 0 or text.find(b'{"$subclass') >= 0)
