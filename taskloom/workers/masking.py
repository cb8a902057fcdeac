"""Keeps the text of the runtime's resources out of errors."""

import json
import shlex
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import takewhile
from types import MappingProxyType, SimpleNamespace
from typing import Any
from urllib.parse import quote, quote_plus

from taskloom.events import values

MASK = "***"
SHORTEST = 8

# What stands beside a value that other code has cut short
_AFTER_A_CUT = ("...", "…", " [...]", "]", ";", "\n")
_BEFORE_A_CUT = ("...", "…", "[...] ")

_QUOTINGS: tuple[Callable[[str], str], ...] = (
    lambda text: repr(text)[1:-1],
    lambda text: repr(f'"{text}')[2:-1],  # beside a double quote, a single one is escaped
    lambda text: ascii(text)[1:-1],
    lambda text: repr(text.encode(errors="replace"))[2:-1],
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    lambda text: shlex.quote(f" {text}")[2:-1],
    partial(quote, errors="replace"),
    partial(quote, safe="", errors="replace"),
    partial(quote_plus, errors="replace"),
)


class Secrets:
    """Any thread may call it. It remembers a text that a container no longer holds."""

    def __init__(self, resources: Mapping[str, object]) -> None:
        self._resources = resources
        self._forms: dict[str, set[str]] = {}
        self.refresh()

    def refresh(self) -> None:
        """A container may have been given a new token since."""
        for text in _texts(self._resources):
            if len(text) >= SHORTEST:
                self._forms.setdefault(text, set())

    def mask(self, text: str) -> str:
        spans: list[tuple[int, int]] = []
        for secret, forms in self._forms.copy().items():
            if not forms:
                forms = self._forms[secret] = _forms(secret)
            for form in forms:
                if form[:SHORTEST] in text or form[-SHORTEST:] in text:
                    spans += _spans(text, form)
        kept, reached = list[str](), 0
        for start, end in sorted(spans):
            if start >= reached:
                kept += text[reached:start], MASK
            reached = max(reached, end)
        return "".join(kept) + text[reached:]


def _texts(resources: Mapping[str, object]) -> Iterator[str]:
    seen: dict[int, object] = {}
    queue: list[Any] = list(resources.values())
    while queue:
        kind = type(each := queue.pop())  # `isinstance` would wake a lazy proxy
        if issubclass(kind, str):
            yield str.__str__(each)
        elif issubclass(kind, bytes):
            with suppress(UnicodeDecodeError):
                yield each.decode()
        elif not issubclass(kind, int | float) and id(each) not in seen:
            seen[id(each)] = each
            with suppress(Exception):  # a container of the application's own may raise anything
                queue += _members(each, kind)


def _members(container: Any, kind: type) -> Iterable[object]:
    """A mapping's keys are names, such as "password", which errors need."""
    if issubclass(kind, dict | MappingProxyType):
        return list(container.values())
    if issubclass(kind, list | tuple | set | frozenset | deque):
        return list(container)
    if hasattr(kind, "get_secret_value"):
        return [container.get_secret_value()]
    # Another mapping may be a store on disk or far away, so only what it has in memory is read.
    if issubclass(kind, Mapping | SimpleNamespace) or values.is_record(kind):
        slots = (name for base in kind.__mro__ for name in getattr(base, "__slots__", ()))
        fields = [getattr(container, name, None) for name in slots if not name.startswith("__")]
        return [*getattr(container, "__dict__", {}).values(), *fields]
    return ()


def _forms(secret: str) -> set[str]:
    """Quoted up to twice, as JSON in a `repr` is. A traceback may indent each of its lines."""
    forms = {secret}
    if not (secret.isascii() and secret.replace("-", "").replace("_", "").isalnum()):
        for _ in range(2):
            forms |= {quoting(form) for form in forms for quoting in _QUOTINGS}
        forms |= {line.strip() for form in forms for line in form.splitlines()}
    return {form for form in forms if len(form) >= SHORTEST}


def _spans(text: str, form: str) -> Iterator[tuple[int, int]]:
    """Where the form stands, whole or as the start or end that a cut has left of it."""
    for start in _places(text, form[:SHORTEST]):
        end = start + _agreeing(form, text[start : start + len(form)])
        if end in (start + len(form), len(text)) or text.startswith(_AFTER_A_CUT, end):
            yield start, end
    for place in _places(text, form[-SHORTEST:]):
        end = place + SHORTEST
        start = end - _agreeing(form[::-1], text[max(0, end - len(form)) : end][::-1])
        if text.endswith(_BEFORE_A_CUT, 0, start):
            yield start, end


def _agreeing(first: str, second: str) -> int:
    """How many characters they begin with in common."""
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def _places(text: str, part: str) -> Iterator[int]:
    place = -1
    while (place := text.find(part, place + 1)) >= 0:
        yield place
