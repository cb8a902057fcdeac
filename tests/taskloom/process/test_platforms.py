import sqlite3
import subprocess
import sys

import pytest

from taskloom import Client, LogError, Runtime, verify

AS_ON_WINDOWS = "import sys; sys.platform = 'win32'; sys.modules['fcntl'] = None\n"


def run_on_windows(code):
    command = [sys.executable, "-c", AS_ON_WINDOWS + code]
    return subprocess.run(command, capture_output=True, text=True)


def test_windows_gets_one_sentence():
    ended = run_on_windows("import taskloom")
    [sentence] = ended.stderr.splitlines()
    assert ended.returncode == 1 and "only on Linux and macOS" in sentence and "WSL" in sentence


def test_a_program_may_catch_the_refusal_and_keeps_its_tracebacks():
    ended = run_on_windows("try: import taskloom\nexcept ImportError: 1 / 0")
    assert "Traceback" in ended.stderr and "ZeroDivisionError" in ended.stderr


@pytest.mark.parametrize("opener", [Runtime, Client, verify])
def test_too_old_an_sqlite_is_refused_before_any_file_is_made(db, monkeypatch, opener):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.31.1")
    with pytest.raises(LogError, match=r"needs SQLite 3\.\d+ or later, and this Python has 3\.31"):
        opener(db)
    assert list(db.parent.iterdir()) == []
