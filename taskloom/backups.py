"""Copying a log, also while a runtime writes to it."""

import sqlite3
from contextlib import closing

from taskloom.events.errors import LogError
from taskloom.events.storage import files
from taskloom.events.storage.syncing import sync_commits, sync_folder
from taskloom.process.inbox import Inbox


def backup(path: files.StrPath, target: files.StrPath) -> None:
    """Copies a log, with the commands that wait in its inbox. A runtime may be up."""
    import shutil

    source, copy = files.locate(path), files.locate(target)
    draft = files.sidecar(copy, "draft")
    for file in (copy, draft, files.sidecar(copy, "wal"), Inbox(copy).folder):
        if file.exists():
            raise LogError(f"{file} is there already; give the copy a new name")
    files.check_readable(source)  # refuses what is not a log
    try:
        with files.explained(copy):
            # The inbox first: a command that leaves it meanwhile is in the log by then.
            Inbox(source).copy_to(Inbox(copy))
            draft.touch(mode=0o600)
            with (
                files.reading(source) as connection,
                files.explained(copy),  # or a full disk would be blamed on the source
                closing(sqlite3.connect(draft)) as written,
            ):
                sync_commits(written)
                connection.backup(written)
            draft.rename(copy)
            sync_folder(copy.parent)
    except BaseException:
        draft.unlink(missing_ok=True)
        shutil.rmtree(Inbox(copy).folder, ignore_errors=True)
        raise
