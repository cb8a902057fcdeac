"""What a decorator's wrapper does with its arguments, read from its source.

Nothing else says which arguments it supplies, and calling it to find out would have its effects.
"""

import ast
import inspect
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType
from typing import NamedTuple, TypeAlias

_Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Forwarding(NamedTuple):
    """A wrapper's call of the function that it wraps."""

    before: tuple[str, ...] = ()  # the source of each positional argument ahead of `*args`
    after: int = 0  # how many follow `*args`
    keywords: frozenset[str] = frozenset()  # those that it always gives
    fallbacks: frozenset[str] = frozenset()  # those that it may give
    complete: bool = False  # whether it supplies nothing else
    by_position: bool = False  # whether it counts on getting its arguments in `*args`


def forwarding(wrapper: CodeType, callee: Collection[str]) -> Forwarding:
    """`callee` is what the wrapper calls the function."""
    definition = _definition(wrapper, wrapper.co_filename)
    if definition is None:
        return Forwarding()
    calls = [found for call in _calls(definition) if (found := _read(call, callee, definition))]
    calls = calls or [Forwarding()]
    # Where it has several, as in "if the caller gave a session, else open one", any may be taken.
    first = min(calls, key=lambda call: len(call.before) + call.after)
    stored = set(_stored_keys(definition))
    always = frozenset.intersection(*(call.keywords for call in calls)) | _overridden(definition)
    ever = stored.union(*(call.keywords for call in calls))
    alike = len({(len(call.before), call.after) for call in calls}) == 1
    complete = alike and all(call.complete for call in calls) and not _edits(definition)
    by_position = first.after > 0 or _only_indexes(definition)
    fallbacks = frozenset(ever - always)
    return Forwarding(first.before, first.after, always, fallbacks, complete, by_position)


def passes_on(wrapper: CodeType, callee: str) -> bool:
    """Whether its `*args` or `**kwargs` go to `callee`. Without its source, they may."""
    definition = _definition(wrapper, wrapper.co_filename)
    if definition is None:
        return True
    for call in _calls(definition):
        given = set(map(ast.unparse, [*call.args, *(keyword.value for keyword in call.keywords)]))
        if ast.unparse(call.func) == callee:
            if _spread(call):
                return True
        elif callee in given and _stars(definition) & given.union(_spread(call)):
            return True
    return False


def spread_to(wrapper: CodeType) -> list[str]:
    """What it calls with its `*args` or `**kwargs`, as its source spells that."""
    definition = _definition(wrapper, wrapper.co_filename)
    if definition is None:
        return []
    calls = (call for call in _calls(definition) if _stars(definition).intersection(_spread(call)))
    return list(dict.fromkeys(ast.unparse(call.func) for call in calls))


@lru_cache(maxsize=1024)
def _definition(code: CodeType, _file: str) -> _Definition | None:
    """Code objects from different files can be equal."""
    with suppress(OSError, SyntaxError):
        source = inspect.getsource(code)
        for node in ast.walk(ast.parse(f"if 1:\n{source}" if source[0].isspace() else source)):
            if isinstance(node, _Definition) and getattr(node, "name", "<lambda>") == code.co_name:
                names = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
                if names == set(code.co_varnames[: len(names)]):
                    return node
    return None


def _read(call: ast.Call, callee: Collection[str], wrapper: _Definition) -> Forwarding | None:
    given, stars = list(map(ast.unparse, call.args)), _stars(wrapper)
    complete = set(_spread(call)) <= stars
    keywords = frozenset(keyword.arg for keyword in call.keywords if keyword.arg)
    if ast.unparse(call.func) not in callee:
        # Such as `pool.submit(function, *args)`. A helper that has a bare name may add to them.
        place = next((place for place, text in enumerate(given) if text in callee), None)
        if place is None or not stars.intersection(_spread(call)):
            return None
        given, keywords = given[place + 1 :], frozenset()
        is_helper = isinstance(call.func, ast.Name) and call.func.id not in _assigned(wrapper)
        complete &= not is_helper and not any(keyword.arg for keyword in call.keywords)
    star = next((place for place, text in enumerate(given) if text.startswith("*")), len(given))
    return Forwarding(tuple(given[:star]), len(given[star + 1 :]), keywords, complete=complete)


def _calls(wrapper: _Definition) -> Iterator[ast.Call]:
    return (node for node in ast.walk(wrapper) if isinstance(node, ast.Call))


def _stars(wrapper: _Definition) -> set[str]:
    return {each.arg for each in (wrapper.args.vararg, wrapper.args.kwarg) if each}


def _spread(call: ast.Call) -> list[str]:
    starred = [each.value for each in call.args if isinstance(each, ast.Starred)]
    return list(map(ast.unparse, starred + [each.value for each in call.keywords if not each.arg]))


def _assigned(wrapper: _Definition) -> set[str]:
    """The names that it binds, or whose members it sets."""
    return {
        ast.unparse(node.value if isinstance(node, ast.Subscript) else node)
        for node in ast.walk(wrapper)
        if isinstance(node, ast.Name | ast.Subscript) and isinstance(node.ctx, ast.Store)
    }


def _edits(wrapper: _Definition) -> bool:
    stars = _stars(wrapper)
    methods = {f"{star}.{method}" for star in stars for method in ("setdefault", "update")}
    called = (ast.unparse(call.func) for call in _calls(wrapper))
    return bool(stars & _assigned(wrapper) or methods.intersection(called))


def _only_indexes(wrapper: _Definition) -> bool:
    """Whether it reads the likes of `args[0]`, and never looks into `kwargs`."""
    parts = (node for node in ast.walk(wrapper) if isinstance(node, ast.Subscript | ast.Attribute))
    opened = _stars(wrapper).intersection(ast.unparse(node.value) for node in parts)
    return wrapper.args.vararg is not None and opened == {wrapper.args.vararg.arg}


def _stored_keys(wrapper: _Definition) -> Iterator[str]:
    """Those that it puts in `kwargs` by name, without having taken them from there."""
    stars = _stars(wrapper)
    for node in ast.walk(wrapper):
        match node:
            case ast.Call(ast.Attribute(ast.Name(name), "setdefault"), [ast.Constant(str(key)), _]):
                yield from [key] if name in stars else ()
            case ast.Call(ast.Attribute(ast.Name(name), "update"), _, keywords) if name in stars:
                yield from (keyword.arg for keyword in keywords if keyword.arg)
            case ast.Assign([ast.Subscript(ast.Name(name), ast.Constant(str(key)))], value):
                yield from [key] if name in stars and not _mentions(value, key) else ()


def _overridden(wrapper: _Definition) -> set[str]:
    """The keys of `kwargs` that it sets under no condition, and never looks at."""
    keys, statements = set(), [] if isinstance(wrapper, ast.Lambda) else list(wrapper.body)
    for statement in statements:
        match statement:
            case ast.With(body=body) | ast.AsyncWith(body=body) | ast.Try(body=body):
                statements += body
            case ast.Assign([ast.Subscript(ast.Name(name), ast.Constant(str(key)))]):
                if name in _stars(wrapper) and _mentions(wrapper, key) == 1:
                    keys.add(key)
    return keys


def _mentions(tree: ast.AST, key: str) -> int:
    return sum(isinstance(node, ast.Constant) and node.value == key for node in ast.walk(tree))
