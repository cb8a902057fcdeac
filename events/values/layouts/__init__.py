"""How the instances of a user's class are taken apart, and put together again.

Other libraries' classes are known by what they carry, so that none of them is imported.
"""

import dataclasses
from enum import Enum
from functools import lru_cache

import msgspec

from taskloom.events.values.layouts.base import Field, Layout, RecordLayout
from taskloom.events.values.layouts.models import ModelLayout, RootModelLayout
from taskloom.events.values.layouts.records import (
    AttrsLayout,
    DataclassLayout,
    NamedTupleLayout,
    StructLayout,
)
from taskloom.events.values.layouts.wrappers import (
    EnumLayout,
    SubclassLayout,
    TextLayout,
    builtin_base,
)
from taskloom.events.values.scalars import is_secret

__all__ = ["Field", "Layout", "ModelLayout", "RecordLayout", "layout_of"]


@lru_cache(maxsize=1024)
def layout_of(kind: type) -> Layout | None:
    """None unless the instances are stored with the name of their class."""
    if is_secret(kind):
        return None
    if issubclass(kind, Enum):
        return EnumLayout(kind)
    if dataclasses.is_dataclass(kind):
        return DataclassLayout(kind)
    if issubclass(kind, msgspec.Struct):
        return StructLayout(kind)
    if hasattr(kind, "__pydantic_root_model__"):
        return RootModelLayout(kind) if kind.__pydantic_root_model__ else ModelLayout(kind)
    if hasattr(kind, "__attrs_attrs__"):
        return AttrsLayout(kind)
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return NamedTupleLayout(kind)
    if any(base.__module__ in ("pydantic.networks", "ipaddress") for base in kind.__mro__):
        return TextLayout(kind)
    return SubclassLayout(kind) if builtin_base(kind) else None
