"""The settings of a whole process, which one step may change and the next must not inherit."""

import os
import resource
import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple


class _Setting(NamedTuple):
    read: Callable[[], Any]
    write: Callable[[Any], object]


def read() -> list[object]:
    return [setting.read() for setting in _SETTINGS]


def restore(values: list[object]) -> bool:
    """False if there is no way back, as from a lowered hard limit or another user's id."""
    for timer in (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF):
        signal.setitimer(timer, 0)
    try:
        for setting, value in zip(_SETTINGS, values, strict=True):
            if setting.read() != value:
                setting.write(value)
    except (OSError, TypeError, ValueError):
        return False
    return True


def _directory() -> Path | None:
    try:
        return Path.cwd()
    except FileNotFoundError:
        return None


def _umask() -> int:
    mask = os.umask(0o077)
    os.umask(mask)
    return mask


def _set_environment(variables: dict[bytes, bytes]) -> None:
    for name in os.environb.keys() - variables.keys():
        del os.environb[name]
    os.environb.update(variables)


def _keyed(read: Callable[..., Any], write: Callable[..., object], *key: object) -> _Setting:
    return _Setting(partial(read, *key), partial(write, *key))


_LIMITS = {number for name, number in vars(resource).items() if name.startswith("RLIMIT_")}

_SETTINGS = [
    _Setting(os.geteuid, os.seteuid),
    _Setting(os.getegid, os.setegid),
    _Setting(_directory, os.chdir),
    _Setting(_umask, os.umask),
    _Setting(os.environb.copy, _set_environment),
    _keyed(os.getpriority, os.setpriority, os.PRIO_PROCESS, 0),
    *(_keyed(resource.getrlimit, resource.setrlimit, limit) for limit in _LIMITS),
    *(_keyed(getattr, setattr, sys, stream) for stream in ("stdin", "stdout", "stderr")),
    *(_keyed(signal.getsignal, signal.signal, number) for number in signal.Signals),
    _Setting(
        partial(signal.pthread_sigmask, signal.SIG_BLOCK, []),
        partial(signal.pthread_sigmask, signal.SIG_SETMASK),
    ),
]
