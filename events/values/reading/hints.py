"""The annotations of a class's attributes, with the names in them looked up."""

import sys
from functools import lru_cache, partial
from typing import Any, NamedTuple, get_type_hints

if sys.version_info >= (3, 14):
    from annotationlib import Format, get_annotations

    _written = partial(get_annotations, format=Format.FORWARDREF)
else:
    from inspect import get_annotations as _written


class Unresolved(NamedTuple):
    """Stands for an annotation that cannot be read, as when it imports only for type checkers."""

    reason: str


@lru_cache(maxsize=1024)
def own_hints(kind: type) -> dict[str, Any]:
    """Without those of its bases. One that cannot be read does not spoil the others."""
    written = _written(kind)
    if not hasattr(kind, "__pydantic_root_model__"):
        return {name: resolve(each, kind) for name, each in written.items()}
    private = {name: resolve(each, kind) for name, each in written.items() if name[0] == "_"}
    return private | {
        name: info.annotation for name, info in vars(kind).get("__pydantic_fields__", {}).items()
    }


def resolve(annotation: Any, owner: Any) -> Any:
    """`owner` is the class or `type` alias in which it was written."""
    module = sys.modules.get(owner.__module__)
    inner = {
        name: each
        for name, each in getattr(owner, "__dict__", {}).items()
        if isinstance(each, type)
    }
    names = {each.__name__: each for each in (owner, *getattr(owner, "__type_params__", ()))}
    holder = type("Holder", (), {"__annotations__": {"it": annotation}})
    try:
        return get_type_hints(holder, vars(module) if module else {}, inner | names, True)["it"]
    except Exception as error:  # an annotation is any expression
        return Unresolved(
            f"in the annotations of {owner.__name__}, {error}; import that name at the top level "
            "of its module"
        )
