import shutil
import sqlite3
import stat
from contextlib import closing

import pytest

from taskloom import LogError, Runtime
from taskloom.events.storage import files


def test_the_reserved_write_ahead_log_is_as_private_as_the_log(db, tmp_path):
    Runtime(db).close()
    copy = tmp_path / "copy.db"
    with closing(sqlite3.connect(db)) as connection:
        connection.execute("VACUUM INTO ?", [str(copy)])  # which is not in WAL mode
    copy.chmod(0o600)
    with Runtime(copy):
        assert stat.S_IMODE(files.sidecar(copy, "wal").stat().st_mode) == 0o600


@pytest.mark.damages_log
def test_a_truncated_log_is_refused_beside_a_write_ahead_log_that_is_only_reserved(db, tmp_path):
    Runtime(db).close()
    cut = tmp_path / "cut.db"
    cut.write_bytes(db.read_bytes()[:-700])
    with Runtime(db):
        shutil.copy(files.sidecar(db, "wal"), files.sidecar(cut, "wal"))  # as a kill leaves it
    with pytest.raises(LogError, match="truncated"):
        Runtime(cut)
