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

_NO_SOURCE = ast.Lambda(ast.arguments([], [], None, [], [], None, []), ast.Constant(None))


class Forwarding(NamedTuple):
    """A wrapper's call of the function that it wraps."""

    before: tuple[str, ...] = ()  # the source of each positional argument ahead of `*args`
    after: int = 0  # how many follow `*args`
    keywords: frozenset[str] = frozenset()  # those that it always gives
    fallbacks: frozenset[str] = frozenset()  # those that it may give
    complete: bool = False  # whether it supplies nothing else
    by_position: bool = False  # whether it counts on getting its arguments in `*args`


class Wrapper:
    def __init__(self, code: CodeType) -> None:
        self._tree = tree = _definition(code, code.co_filename)
        self._nodes = list(ast.walk(tree))
        self._calls = [node for node in self._nodes if isinstance(node, ast.Call)]
        self._stars = {each.arg for each in (tree.args.vararg, tree.args.kwarg) if each}

    def forwarding(self, callee: Collection[str]) -> Forwarding:
        """`callee` is what it calls the function."""
        calls = [found for call in self._calls if (found := self._read(call, callee))]
        calls = calls or [Forwarding()]
        # Of several, as in "if the caller gave a session, else open one", any may be taken.
        first = min(calls, key=lambda call: len(call.before) + call.after)
        always = frozenset.intersection(*(call.keywords for call in calls)) | self._overridden()
        ever = frozenset(self._stored_keys()).union(*(call.keywords for call in calls))
        alike = len({(len(call.before), call.after) for call in calls}) == 1
        complete = alike and all(call.complete for call in calls) and not self._edits()
        by_position = first.after > 0 or self._only_indexes()
        return Forwarding(first.before, first.after, always, ever - always, complete, by_position)

    def passes_on(self, callee: str) -> bool:
        """Whether its `*args` or `**kwargs` go to `callee`. Without its source, they may."""
        for call in self._calls:
            given = set(map(ast.unparse, [*call.args, *(each.value for each in call.keywords)]))
            if ast.unparse(call.func) == callee:
                if _spread(call):
                    return True
            elif callee in given and self._stars & given.union(_spread(call)):
                return True
        return self._tree is _NO_SOURCE

    def spreads_to(self) -> list[str]:
        """What it calls with its `*args` or `**kwargs`, as its source spells that."""
        return [ast.unparse(call.func) for call in self._calls if self._stars & _spread(call)]

    def _read(self, call: ast.Call, callee: Collection[str]) -> Forwarding | None:
        given, complete = list(map(ast.unparse, call.args)), _spread(call) <= self._stars
        keywords = frozenset(keyword.arg for keyword in call.keywords if keyword.arg)
        if ast.unparse(call.func) not in callee:
            # Such as `pool.submit(function, *args)`. A helper that has a bare name may add to them.
            place = next((place for place, text in enumerate(given) if text in callee), None)
            if place is None or not self._stars & _spread(call):
                return None
            is_helper = isinstance(call.func, ast.Name) and call.func.id not in self._assigned()
            complete &= not is_helper and not keywords
            given, keywords = given[place + 1 :], frozenset()
        star = next((place for place, text in enumerate(given) if text.startswith("*")), len(given))
        return Forwarding(tuple(given[:star]), len(given[star + 1 :]), keywords, complete=complete)

    def _assigned(self) -> set[str]:
        """The names that it binds, or whose members it sets."""
        return {
            ast.unparse(node.value if isinstance(node, ast.Subscript) else node)
            for node in self._nodes
            if isinstance(node, ast.Name | ast.Subscript) and isinstance(node.ctx, ast.Store)
        }

    def _edits(self) -> bool:
        methods = {f"{star}.{name}" for star in self._stars for name in ("setdefault", "update")}
        called = (ast.unparse(call.func) for call in self._calls)
        return bool(self._stars & self._assigned() or methods.intersection(called))

    def _only_indexes(self) -> bool:
        """Whether it reads the likes of `args[0]`, and never looks into `kwargs`."""
        parts = (node for node in self._nodes if isinstance(node, ast.Subscript | ast.Attribute))
        opened = self._stars.intersection(ast.unparse(node.value) for node in parts)
        return self._tree.args.vararg is not None and opened == {self._tree.args.vararg.arg}

    def _stored_keys(self) -> Iterator[str]:
        """Those that it puts in `kwargs` by name, without having taken them from there."""
        for node in self._nodes:
            match node:
                case ast.Call(ast.Attribute(ast.Name(name), "setdefault"), [ast.Constant(key), _]):
                    yield from [key] if name in self._stars and isinstance(key, str) else ()
                case ast.Call(ast.Attribute(ast.Name(name), "update"), _, keywords):
                    yield from (each.arg for each in keywords if each.arg and name in self._stars)
                case ast.Assign([ast.Subscript(ast.Name(name), ast.Constant(str(key)))], value):
                    yield from [key] if name in self._stars and not _mentions(value, key) else ()

    def _overridden(self) -> set[str]:
        """The keys of `kwargs` that it sets under no condition, and never looks at."""
        keys, statements = set(), [] if isinstance(self._tree, ast.Lambda) else [*self._tree.body]
        for statement in statements:
            match statement:
                case ast.With(body=body) | ast.AsyncWith(body=body) | ast.Try(body=body):
                    statements += body
                case ast.Assign([ast.Subscript(ast.Name(name), ast.Constant(str(key)))]):
                    if name in self._stars and _mentions(self._tree, key) == 1:
                        keys.add(key)
        return keys


@lru_cache(maxsize=1024)
def _definition(code: CodeType, _file: str) -> _Definition:
    """Code objects from different files can be equal."""
    with suppress(OSError, SyntaxError):
        source = inspect.getsource(code)
        for node in ast.walk(ast.parse(f"if 1:\n{source}" if source[0].isspace() else source)):
            if isinstance(node, _Definition) and getattr(node, "name", "<lambda>") == code.co_name:
                names = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
                if names == set(code.co_varnames[: len(names)]):
                    return node
    return _NO_SOURCE


def _spread(call: ast.Call) -> set[str]:
    starred = [each.value for each in call.args if isinstance(each, ast.Starred)]
    return set(map(ast.unparse, starred + [each.value for each in call.keywords if not each.arg]))


def _mentions(tree: ast.AST, key: str) -> int:
    return sum(isinstance(node, ast.Constant) and node.value == key for node in ast.walk(tree))
