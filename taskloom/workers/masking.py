"""Keeps the text of the runtime's resources out of errors."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from types import MappingProxyType, SimpleNamespace
from typing import Any
from urllib.parse import quote, quote_plus

from taskloom.events import values

MASK = "***"
SHORTEST = 8
MOST_TO_WATCH = 1_000  # a resource with more members is not read again at each failure

_MOST_TO_SEARCH_FOR = 200  # beyond this, it is quicker to look each piece of the text up

# What stands beside a value that other code has cut short
_AFTER_A_CUT = ("...", "…", " [...]", "]", ";", "\n")
_BEFORE_A_CUT = ("...", "…", "[...] ")


class Secrets:
    """Any thread may call it. It remembers a text that a container no longer holds."""

    def __init__(self, resources: Mapping[str, object]) -> None:
        self._watched = list(resources.values())
        self._known: set[str] = set()
        self._unindexed: list[str] = []
        self._forms: dict[str, set[str]] = {}  # under their first and their last characters
        self._lock = threading.Lock()
        self.refresh()

    def refresh(self) -> None:
        """A container may have been given a new token since."""
        contents = [(resource, list(_contents(resource))) for resource in self._watched]
        self._watched = [resource for resource, held in contents if len(held) <= MOST_TO_WATCH]
        texts = {text for _, held in contents for text in held if len(text) >= SHORTEST}
        with self._lock:
            self._unindexed += texts - self._known
            self._known |= texts

    def mask(self, text: str) -> str:
        kept, reached = list[str](), 0
        for start, end in sorted(
            span for form in self._likely(text) for span in _spans(text, form)
        ):
            if start >= reached:
                kept += text[reached:start], MASK
            reached = max(reached, end)
        return "".join(kept) + text[reached:]

    def _likely(self, text: str) -> set[str]:
        """The forms of which the text has either end."""
        with self._lock:
            while self._unindexed:
                for form in _forms(self._unindexed.pop()):
                    for end in (form[:SHORTEST], form[-SHORTEST:]):
                        self._forms.setdefault(end, set()).add(form)
            if len(self._forms) < _MOST_TO_SEARCH_FOR:
                ends = {end for end in self._forms if end in text}
            else:
                ends = self._forms.keys() & (text[at : at + SHORTEST] for at in range(len(text)))
            return {form for end in ends for form in self._forms[end]}


def _contents(resource: object) -> Iterator[str]:
    """For it and for all that it holds, the text, which is empty for what is no text."""
    seen: dict[int, object] = {}
    queue: list[Any] = [resource]
    while queue:
        kind = type(each := queue.pop())  # `isinstance` would wake a lazy proxy
        if issubclass(kind, str):
            yield str.__str__(each)
        elif issubclass(kind, bytes):
            with suppress(UnicodeDecodeError):
                yield each.decode()
        elif id(each) not in seen:
            seen[id(each)] = each
            yield ""
            with suppress(Exception):  # a container of the application's own may raise anything
                queue += () if kind in (int, float) else _members(each, kind)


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
        forms.update(_quoted(secret))
        escaped = [form for form in forms if "\\" in form or "'" in form]
        forms.update(*map(_quoted, escaped))
        forms |= {line.strip() for form in forms for line in form.splitlines()}
    return {form for form in forms if len(form) >= SHORTEST}


def _quoted(text: str) -> list[str]:
    import json  # only a failure beside a resource needs these
    import shlex

    return [
        repr(text)[1:-1],
        repr(f'"{text}')[2:-1],  # beside a double quote, a single one is escaped
        ascii(text)[1:-1],
        repr(text.encode(errors="replace"))[2:-1],
        json.dumps(text)[1:-1],
        json.dumps(text, ensure_ascii=False)[1:-1],
        shlex.quote(f" {text}")[2:-1],
        quote(text, errors="replace"),
        quote(text, safe="", errors="replace"),
        quote_plus(text, errors="replace"),
    ]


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
