"""What a stored value is made of.

A value is one line of JSON. What JSON lacks is an object with a single key that starts with "$",
such as `{"$tuple": [1, 2]}`. Everything between two steps handles this form, so each step gets a
copy, and gets the same one before and after a crash.
"""

from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Any, TypeAlias

import msgspec
from msgspec import Raw, Struct

Value: TypeAlias = Raw

NULL = Value(b"null")
MAX_BYTES = 128 * 2**20
MAX_DEPTH = 100

COLLECTIONS: dict[type, str] = {tuple: "$tuple", set: "$set", frozenset: "$frozenset"}
DICT, DEQUE = "$dict", "$deque"
RECORD, SUBCLASS, RECORDS = "$record", "$subclass", "$records"

to_json = msgspec.json.Encoder().encode
from_json = msgspec.json.Decoder().decode


class Named(Struct, eq=False):
    """An instance of a user's class, without the class.

    `data` is what a step gets if no annotation asks for the class. `state` has whatever else the
    instance held, by attribute.
    """

    name: str
    data: Any
    state: dict[str, Any] | None = None


class Subclassed(Named, eq=False):
    """One that is equal to its data, as a NamedTuple or a StrEnum is."""


class FrozenDict(dict[Any, Any]):
    """The data of a record that is a key, or a member of a set."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def are_plain(keys: Collection[Any]) -> bool:
    """Whether a JSON object with these keys stands for itself."""
    if not {str}.issuperset(map(type, keys)):
        return False
    return len(keys) != 1 or not next(iter(keys)).startswith("$")


def tagged(tag: str, contents: Iterable[object]) -> list[Any]:
    """What msgspec writes as `{tag: content}`, for each."""
    return list(map(_wrapper(tag), contents))


@cache
def _wrapper(tag: str) -> Callable[[object], object]:
    """A Struct is made and written in half the time of a dict."""
    return msgspec.defstruct("Tagged", ["content"], rename={"content": tag}, gc=False)


def has_tags(text: Value | bytes) -> bool:
    whole = bytes(text)
    return b"$" in whole and b'{"$' in whole  # one byte is found far sooner than three


def has_names(text: Value | bytes) -> bool:
    whole = bytes(text)
    return b"$" in whole and (b'{"$record' in whole or b'{"$subclass' in whole)
