"""What the figures depend on, and how much memory a process takes. Linux only: it reads /proc."""

import os
import platform
import sqlite3
import statistics
import tempfile
import timeit
from pathlib import Path

_SYNCS = 500


def describe(folder: Path) -> str:
    processor = _field("/proc/cpuinfo", "model name") or platform.machine()
    memory = _megabytes("/proc/meminfo", "MemTotal") / 1000
    file_system = _file_system(folder)
    description = (
        f"{processor}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GB; "
        f"Linux {platform.release()}, Python {platform.python_version()}, "
        f"SQLite {sqlite3.sqlite_version}. Load average at the start: {os.getloadavg()[0]:.1f}. "
        f"Disk: {file_system}, where appending 4 KiB and syncing it takes "
        f"{_sync_seconds(folder) * 1000:.2f} ms (median of {_SYNCS})."
    )
    if file_system in ("tmpfs", "ramfs"):
        description += " **That is memory, where a sync is free: give --folder on a real disk.**"
    return description


def peak_megabytes() -> float:
    """The most that this process has had resident. `getrusage` would count its parent's too."""
    return _megabytes("/proc/self/status", "VmHWM")


def _sync_seconds(folder: Path) -> float:
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:

        def append() -> None:
            file.write(bytes(4096))
            os.fdatasync(file)

        return statistics.median(timeit.repeat(append, number=1, repeat=_SYNCS))


def _file_system(folder: Path) -> str:
    mounts = (line.split() for line in Path("/proc/mounts").read_text().splitlines())
    kinds = {Path(point): kind for _, point, kind, *_ in mounts}
    return next(kinds[place] for place in (folder, *folder.parents) if place in kinds)


def _megabytes(file: str, name: str) -> float:
    return int(_field(file, name).removesuffix("kB")) * 1024 / 1e6


def _field(file: str, name: str) -> str:
    fields = (line.partition(":") for line in Path(file).read_text().splitlines())
    return next((text.strip() for label, _, text in fields if label.strip() == name), "")
