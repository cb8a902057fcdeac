import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from taskloom import BadValue, LogError, TaskloomError
from taskloom.web import serve
from tests.support import PATIENCE


def test_serve_prints_a_link_that_works_and_ends_quietly_on_ctrl_c(rt, db):
    rt.close()
    script = """import signal, sys, taskloom.web
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits none
taskloom.web.serve(sys.argv[1], 0)"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, db], **pipes) as process:
        try:
            line = process.stdout.readline()
            assert re.search(r" http://127.0.0.1:\d+/\?token=\S{32}$", line)
            link = line.split()[-1]
            page = httpx.get(link, follow_redirects=True, trust_env=False, timeout=PATIENCE)
            assert "No runtime" in page.text and "No runs yet" in page.text
            process.send_signal(signal.SIGINT)
            assert (process.wait(PATIENCE), process.stdout.read()) == (0, "")
        finally:
            process.kill()


def test_a_port_in_use_is_named(rt, db):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(TaskloomError, match=f"port {port}: address already in use"):
            serve(db, port)


def test_an_impossible_port_is_refused(rt, db):
    with pytest.raises(BadValue, match="port is 70000"):
        serve(db, 70_000)


def test_a_missing_log_is_refused_and_not_created(db):
    with pytest.raises(LogError, match="there is no log"):
        serve(db, 0)
    assert list(db.parent.iterdir()) == []
