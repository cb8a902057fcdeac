"""The small types that events, messages and views all speak in."""

import hashlib
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Self
from uuid import UUID

from msgspec import Struct
from msgspec.structs import replace

from taskloom.events import values
from taskloom.events.errors import BadValue
from taskloom.events.values import Value

MAX_NAME = 200
MAX_KEY = 1_000
MAX_LABELS = 20
MAX_MESSAGE = 4_000
MAX_TRACEBACK = 16_000

STALE = "StaleResult"

_MOST_BITS = 2_000  # `str` may refuse a longer number


class Status(StrEnum):
    SCHEDULED = "SCHEDULED"
    RUNNING = "RUNNING"
    PAUSED = "PAUSED"
    BLOCKED = "BLOCKED"
    SUCCEEDED = "SUCCEEDED"
    FAILED = "FAILED"
    ABORTED = "ABORTED"
    SKIPPED = "SKIPPED"
    POLLING = "POLLING"
    STOPPED = "STOPPED"
    INVALIDATED = "INVALIDATED"

    @property
    def is_open(self) -> bool:
        """Whether something with this status has yet to end."""
        return self in ("SCHEDULED", "RUNNING", "PAUSED", "BLOCKED", "POLLING")


class Kind(StrEnum):
    """The four actors."""

    TASK_RUN = "task_run"
    SUBTASK_LOOP = "subtask_loop"
    POLLING_LOOP = "polling_loop"
    RUN_TASKS = "run_tasks"


class Wait(StrEnum):
    """What an open node is waiting for."""

    STEP = "step"  # its function, which is running
    NODES = "nodes"  # the nodes inside it
    TURN = "turn"  # the next turn, in which to begin more of its branches
    ACTOR = "actor"  # a child run, loop or batch
    TIMER = "timer"
    SIGNAL = "signal"
    RETRY = "retry"  # the delay before its next attempt
    LIMIT = "limit"
    RATE = "rate"  # in format 1, the limit that a batch's `rate` is
    WORKER = "worker"
    ATTEMPT = "attempt"  # an abandoned attempt, which has yet to return
    PAUSE = "pause"
    CODE = "code"  # a function that is not registered
    CRASH = "crash"  # an operator, since the step keeps killing its process
    FAULT = "fault"  # an operator, since the run cannot be loaded or driven


class Address(Struct, frozen=True, array_like=True, gc=False):
    """One node of one actor. The empty path stands for the actor itself."""

    actor: str
    path: str = ""

    def __str__(self) -> str:
        return f"{self.actor}.{self.path}"


@dataclass(frozen=True, init=False)
class Principal:
    """Who a run acts as. Every descendant of the run acts as the same principal."""

    name: str
    permissions: frozenset[str]

    def __init__(self, name: str, permissions: Iterable[str] = ()) -> None:
        object.__setattr__(self, "name", check_name(name, "a principal's name"))
        object.__setattr__(self, "permissions", frozenset(check_names(permissions, "permissions")))


class Error(Struct, frozen=True, omit_defaults=True):
    """A failure as text, so that reading it needs none of the user's classes."""

    type: str
    message: str
    traceback: str = ""
    where: str = ""
    classes: tuple[str, ...] = ()  # see `exceptions.classes_of`
    notes: tuple[str, ...] = ()  # of what may have been left half done

    @classmethod
    def of(cls, type: str, message: str) -> Self:
        return cls(type, storable_text(message, MAX_MESSAGE))

    @classmethod
    def from_exception(cls, error: BaseException) -> Self:
        report = traceback.TracebackException.from_exception(error)
        return cls(
            type(error).__name__,
            storable_text(str(report), MAX_MESSAGE),
            storable_text("".join(report.format()), MAX_TRACEBACK),
        )

    def at(self, name: str) -> Self:
        """The same error, as seen from outside the node called `name`."""
        where = f"{name} > {self.where}" if self.where else name
        return replace(self, where=storable_text(where, MAX_MESSAGE))

    @property
    def is_stale(self) -> bool:
        """A restart has met a result that it may not keep. Nothing ignores or retries that."""
        return self.type == STALE

    def brief(self) -> Self:
        return replace(self, traceback="")

    def __str__(self) -> str:
        text = ": ".join(filter(None, (self.where, self.type, self.message)))
        return "; ".join((text, *self.notes))


def first_error(errors: Iterable[Error | None]) -> Error | None:
    """The one to pass on: the first, unless a later one may not be overlooked."""
    return max(filter(None, errors), key=lambda error: error.is_stale, default=None)


def fingerprint(inputs: dict[str, Value], principal: Principal | None) -> str:
    """The same for two starts that mean the same. Open pollers are looked up by it."""
    who = principal and (principal.name, sorted(principal.permissions))
    return hashlib.sha256(values.canonical(inputs) + ascii(who).encode()).hexdigest()[:24]


def as_key(value: Value) -> str:
    """Short, printable text for a value. An id is the same whether it comes as text or not."""
    data = values.decode(value)
    if type(data) is float and data.is_integer():
        data = int(data)
    is_number = type(data) is int and data.bit_length() <= _MOST_BITS
    if is_number or (type(data) in (str, UUID) and data != ""):
        text = str(data)
    else:
        text = values.canonical({"": value}).decode()[len('{"":') : -1]
    if text.isprintable() and len(text) <= MAX_NAME:
        return text
    shown = storable_text(ascii(text), MAX_NAME // 2)
    return f"{shown} {values.digest(values.encode(text))}"


def check_name(name: object, label: str, limit: int = MAX_NAME) -> str:
    if (
        not isinstance(name, str)
        or not 0 < len(name) <= limit
        or not (name.isascii() or storable_text(name, limit) == name)
    ):
        raise BadValue(f"{label} is {name!r:.60}; give text of 1 to {limit:,} characters")
    return str.__str__(name)


def check_names(names: object, label: str) -> tuple[str, ...]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise BadValue(f"{label} is {names!r:.60}; give a list of names")
    return tuple(sorted(check_name(name, f"one of {label}") for name in names))


def check_labels(labels: object) -> dict[str, str]:
    if labels is None:
        return {}
    if not isinstance(labels, Mapping) or len(labels) > MAX_LABELS:
        raise BadValue(f"labels is {labels!r:.60}; give a dict of up to {MAX_LABELS} texts")
    return {
        check_name(name, "the name of a label"): check_name(value, f"the label {name!r}")
        for name, value in labels.items()
    }


def storable_text(text: str, limit: int) -> str:
    """Cuts the middle out of long text, and spells out what UTF-8 cannot hold."""
    text = text.encode(errors="backslashreplace").decode()
    if len(text) > limit:
        return f"{text[: limit // 2]} [...] {text[-(limit // 2 - 7) :]}"
    return text
