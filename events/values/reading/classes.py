"""Which class a stored name means.

A name only chooses among the classes that an annotation reaches: its own, and their subclasses.
"""

import sys
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import islice

from taskloom.events.values.form import Named, name_of, short_name
from taskloom.events.values.layouts import layout_of
from taskloom.events.values.layouts.base import RecordLayout
from taskloom.events.values.reading.mismatch import Mismatch
from taskloom.events.values.reading.shapes import Choice, Shape, either, shape_of

# An annotation such as `str` or `Mapping` asks for no subclass.
_GENERAL = ("builtins", "collections", "collections.abc", "typing", "abc", "decimal")
_SCRIPT = ("__main__", "__mp_main__")
_MAX_SHAPES = 10_000  # a generic alias can go on for ever


def choose(stored: Named, shape: Shape) -> Choice | None:
    own = [each for each in shape.choices if each.layout]
    if found := _matching(own, lambda name: name == stored.name):
        return _only(found, stored)
    reached = own + [each for choice in shape.choices for each in _subclasses(choice)]
    found = (
        _matching(reached, lambda name: name == stored.name)
        # pydantic makes a class for each use of a generic model, such as Page[Order].
        or _matching(reached, lambda name: _generic(name) == _generic(stored.name))[:1]
        or ([] if _is_taken(stored.name) else _matching(reached, partial(_is_moved, stored.name)))
    )
    return _only(found, stored) if found else None


@lru_cache(maxsize=1024)
def named_in(whole: Shape) -> Shape:
    """Every class that an annotation names, at any depth, without its type arguments."""
    kinds: dict[type, None] = {}
    seen, shapes = {whole}, [whole]
    for shape in islice(shapes, _MAX_SHAPES):
        for choice in shape.choices:
            parts = list(choice.parts)
            if choice.kind not in kinds and (choice.layout or choice.is_typed_dict):
                kinds[choice.kind] = None
                parts += choice.fields.values()
            shapes += (part for part in parts if part not in seen)
            seen.update(parts)
    return Shape(each for kind in kinds for each in shape_of(kind).choices if each.layout)


def _generic(name: str) -> str:
    return name.partition("[")[0]


def _matching(choices: list[Choice], matches: Callable[[str], bool]) -> list[Choice]:
    return [each for each in choices if matches(name_of(each.kind))]


def _is_moved(old: str, new: str) -> bool:
    if "<locals>" in old and "<locals>" in new:
        return _generic(old).partition(":")[2] == _generic(new).partition(":")[2]
    return short_name(old) == short_name(new)


def _is_taken(name: str) -> bool:
    """Whether the class is still there, so that another with its name is not the same one moved."""
    found = _defined(_generic(name))
    return found is not None and not name.startswith(_SCRIPT) and name_of(found) == _generic(name)


def _defined(name: str) -> type | None:
    module, _, path = name.partition(":")
    found: object = sys.modules.get(module)
    for part in path.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return found if isinstance(found, type) else None


def _subclasses(choice: Choice) -> list[Choice]:
    found = [] if choice.kind.__module__ in _GENERAL or choice.literals else [choice.kind]
    for kind in found:
        found += type.__subclasses__(kind)
    return [choice.subclass(kind) for kind in dict.fromkeys(found[1:]) if layout_of(kind)]


def _only(found: list[Choice], stored: Named) -> Choice:
    """Several classes have one name if a function makes them, or a module is run again."""
    kinds = list(dict.fromkeys(each.kind for each in found))
    tests: list[Callable[[type], bool]] = [
        lambda kind: _defined(name_of(kind)) is kind,
        lambda kind: _has_fields_of(kind, stored),
        lambda kind: "__slots__" in vars(kind),  # `slots=True` leaves the first class behind
    ]
    for test in tests:
        kinds = list(filter(test, kinds)) or kinds if len(kinds) > 1 else kinds
    if len(kinds) > 1:
        raise Mismatch(
            f"{len(kinds)} classes could be the stored {stored.name}; give each a name of its own"
        )
    return either([each for each in found if each.kind is kinds[0]])


def _has_fields_of(kind: type, stored: Named) -> bool:
    layout = layout_of(kind)
    if not isinstance(layout, RecordLayout) or type(stored.data) is not dict:
        return False
    return stored.data.keys() == layout.keys
