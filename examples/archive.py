"""Compresses a folder file by file, checks the archive, and writes a manifest.

    python examples/archive.py [SOURCE [TARGET]]    # Python's standard library, into ./demo
    cd demo && sha256sum --quiet -c SHA256SUMS

Kill it at any moment and run it again: it goes on where it was, and redoes no finished file.
"""

import argparse
import gzip
import hashlib
import os
import shutil
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from taskloom import (
    Child,
    KeyConflict,
    Outcome,
    Run,
    RunTasks,
    Runtime,
    Status,
    Step,
    Task,
    TaskloomError,
    Validator,
    Var,
)


@dataclass
class Packed:
    name: str  # relative to the target
    sha256: str
    original_sha256: str


def list_files(source: Path, target: Path) -> list[str]:
    names = []
    for folder, subfolders, files in os.walk(source, onerror=give_up):
        here = Path(folder)
        subfolders[:] = [
            name for name in subfolders if name != "site-packages" and here / name != target
        ]
        names += [
            str((here / name).relative_to(source)) for name in files if (here / name).is_file()
        ]
    if not names:
        raise FileNotFoundError(f"there is no file in {source}")
    return sorted(names)


def give_up(error: OSError) -> None:
    """Or `os.walk` would quietly leave out a folder that it cannot read."""
    raise error


def compress(name: str, source: Path, target: Path) -> Packed:
    """A step that is cut short runs again, so it overwrites whatever it had begun."""
    packed = target / "files" / f"{name}.gz"
    packed.parent.mkdir(parents=True, exist_ok=True)
    with (source / name).open("rb") as original, gzip.open(packed, "wb", compresslevel=6) as copy:
        shutil.copyfileobj(original, copy)
    return Packed(str(packed.relative_to(target)), checksum(packed), checksum(source / name))


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def unpacks_intact(file: Packed, target: Path) -> bool:
    with gzip.open(target / file.name) as content:
        return hashlib.file_digest(content, "sha256").hexdigest() == file.original_sha256


def write_manifest(packed: list[Packed], target: Path) -> Path:
    """For `sha256sum`, a backslash in front of a line says that the name is escaped."""
    escapes = str.maketrans({"\\": r"\\", "\n": r"\n", "\r": r"\r"})
    manifest = target / "SHA256SUMS"
    with manifest.open("wb") as lines:
        for file in packed:
            name = file.name.translate(escapes)
            mark = "\\" if name != file.name else ""
            lines.write(os.fsencode(f"{mark}{file.sha256}  {name}\n"))
    return manifest


check_archive = Task("check_archive", RunTasks(Validator(unpacks_intact), items=Var("packed")))

archive = Task(
    "archive",
    Step(list_files, into="names"),
    RunTasks(compress, items=Var("names"), max_running_tasks=4, into="packed"),
    Child(check_archive, inputs={"packed": Var("packed"), "target": Var("target")}),
    write_manifest,
)


def watch(rt: Runtime, run: Run) -> Outcome:
    while True:
        for row in rt.views.awaited(run.id):
            if row.kind == "run_tasks":
                print(f"{row.task}: {row.succeeded:,} of {row.total:,} files", flush=True)
        with suppress(TimeoutError):
            return run.wait(timeout=1)


def print_views(rt: Runtime, run: Run) -> None:
    print("\nExecution summary")
    for summary in rt.views.execution_summary():
        counts = f"{summary.succeeded:,} of {summary.executed:,} items and children succeeded"
        print(f"  {summary.run_id}  {summary.task:15} {summary.status:10} {counts}")
    print("Execution history")
    for entry in rt.views.execution_history():
        print(f"  {entry.id}  {entry.task:15} {entry.status:10} {entry.started_at:%F %T %Z}")
    print("Steps")
    for step in rt.views.steps(run.id):
        print(f"  {step.kind:13} {step.name:15} {step.status}")


def main(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    with Runtime(target / "archive.db", [archive]) as rt:
        # With a key, every launch gets the same run, whether it is new, under way or over.
        run = rt.start(archive, {"source": source, "target": target}, key="one for each target")
        if run.status == Status.FAILED:
            run = rt.restart(run.id)  # which keeps the files that succeeded
        elif run.status == Status.SUCCEEDED:
            print(f"This archive is already complete. For a fresh one, remove {target}.")
        outcome = watch(rt, run)
        print_views(rt, run)
    if outcome.error:
        sys.exit(f"\n{outcome.error}\nRun it again to retry what failed.")
    print(f"\nThe manifest is {outcome.value}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Compress and checksum a folder, durably.")
    parser.add_argument("source", nargs="?", type=Path, default=sysconfig.get_path("stdlib"))
    parser.add_argument("target", nargs="?", type=Path, default="demo")
    arguments = parser.parse_args()
    source, target = arguments.source.resolve(), arguments.target.resolve()
    if not source.is_dir() or source.is_relative_to(target):
        parser.error(f"{source} must be a folder, outside the target")
    try:
        main(source, target)
    except KeyConflict:
        sys.exit(f"{target} holds the archive of another folder; give another target")
    except (TaskloomError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run it again to go on.")
