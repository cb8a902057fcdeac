"""How the instances of a user's class are taken apart, and put together again.

Other libraries' classes are known by what they carry, so that none of them is imported.
"""

from __future__ import annotations

import dataclasses
from collections import ChainMap, Counter, OrderedDict, UserDict, UserList, UserString
from collections.abc import Callable
from enum import Enum
from functools import lru_cache
from pathlib import PureWindowsPath
from types import MappingProxyType, SimpleNamespace
from typing import TYPE_CHECKING, Any

import msgspec

from taskloom.events.values.form import CONTAINERS, FrozenDict
from taskloom.events.values.scalars import LEAVES, is_secret, plain_maker

if TYPE_CHECKING:
    from taskloom.events.values.layouts.base import Layout

# Their instances are stored as dicts, since an annotation says all the rest.
_PLAIN_DICTS = (Counter, OrderedDict, ChainMap, MappingProxyType, FrozenDict)


@lru_cache(maxsize=1024)
def layout_of(kind: type) -> Layout | None:
    """None unless the instances are stored with the name of their class."""
    if kind in LEAVES or kind in CONTAINERS or kind in _PLAIN_DICTS or is_secret(kind):
        return None
    # A program that hands on only plain data never needs these.
    from taskloom.events.values.layouts import models, records, wrappers

    if issubclass(kind, Enum):
        return wrappers.EnumLayout(kind)
    if dataclasses.is_dataclass(kind):
        return records.DataclassLayout(kind)
    if issubclass(kind, msgspec.Struct):
        return records.StructLayout(kind)
    if hasattr(kind, "__pydantic_root_model__"):
        return (models.RootModelLayout if kind.__pydantic_root_model__ else models.ModelLayout)(
            kind
        )
    if hasattr(kind, "__fields_set__") and hasattr(kind, "__config__"):
        return models.Version1Layout(kind)
    if hasattr(kind, "__attrs_attrs__"):
        return records.AttrsLayout(kind)
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return records.NamedTupleLayout(kind)
    if issubclass(kind, SimpleNamespace):
        return wrappers.NamespaceLayout(kind)
    if issubclass(kind, UserDict | UserList | UserString):
        return wrappers.UserCollectionLayout(kind)
    is_address = any(base.__module__ in ("pydantic.networks", "ipaddress") for base in kind.__mro__)
    if is_address or kind is PureWindowsPath:
        return wrappers.TextLayout(kind)
    return wrappers.SubclassLayout(kind) if wrappers.builtin_base(kind) else None


@lru_cache(maxsize=1024)
def stand_in(kind: type) -> Callable[[Any], Any] | None:
    """For a type that is stored as a plainer one: what gives the equal value of that type."""
    if kind in LEAVES or is_secret(kind) or layout_of(kind):
        return None
    return dict if kind in _PLAIN_DICTS else plain_maker(kind)
