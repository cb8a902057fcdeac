import gzip
import os
import shutil
import signal
import subprocess
import sys

import pytest

from examples import archive
from taskloom import Client
from tests.examples.scripts import output_of
from tests.support import PATIENCE

NAMES = ["plain.txt", "a space", "-dash", "line\nbreak", "back\\slash", "return\r", "sub/日本語"]

# The example as a user runs it, but killed as it comes to the last file
KILLED = """
import gzip, os, runpy, signal, sys

def open_or_die(path, *arguments, opener=gzip.open, **options):
    if path.name == "zz-last.gz":
        os.kill(os.getpid(), signal.SIGKILL)
    return opener(path, *arguments, **options)

gzip.open = open_or_die
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    not_utf8 = [os.fsdecode(b"caf\xe9")] if sys.platform == "linux" else []
    for name in [*NAMES, *not_utf8, *map(str, range(20)), "zz-last", "site-packages/left-out"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(os.fsencode(name) * 100)
    return folder


def written_at(target):
    return {path: path.stat().st_mtime_ns for path in target.rglob("*.gz")}


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="there is no sha256sum")
def test_a_killed_archive_is_finished_without_redoing_files_and_then_left_alone(source, tmp_path):
    target = tmp_path / "demo"
    command = [sys.executable, "-c", KILLED, archive.__file__, source]
    killed = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=PATIENCE)
    assert killed.returncode == -signal.SIGKILL
    views = Client(target / "archive.db").views
    items = views.items(views.steps(views.execution_summary()[0].id)[1].actor_id)
    finished = [target / item.value["name"] for item in items if item.status == "SUCCEEDED"]
    assert 20 < len(finished) < len(items)
    before = written_at(target)

    assert "check_archive   SUCCEEDED" in output_of(archive, source, folder=tmp_path)
    after = written_at(target)
    assert all(after[path] == before[path] for path in finished)
    checked = subprocess.run(["sha256sum", "-c", "SHA256SUMS"], cwd=target, capture_output=True)
    assert checked.returncode == 0
    assert checked.stdout.count(b": OK\n") == len(after) == len(items)
    assert gzip.decompress((target / "files/-dash.gz").read_bytes()) == b"-dash" * 100
    assert not (target / "files/site-packages").exists()

    assert "already complete" in output_of(archive, source, folder=tmp_path)
    assert written_at(target) == after


def test_after_a_failure_only_the_failed_file_is_done_again(source):
    target = source / "inside"
    obstacle = target / "files/plain.txt.gz"
    obstacle.mkdir(parents=True)
    with pytest.raises(SystemExit, match=r"1 of \d+ items failed"):
        archive.main(source, target)
    obstacle.rmdir()
    before = written_at(target)
    archive.main(source, target)
    assert written_at(target) == before | {obstacle: obstacle.stat().st_mtime_ns}
    assert not (target / "files/inside").exists()
