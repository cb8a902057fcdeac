import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

from taskloom import Client
from tests.faults.processes import ROOT
from tests.support import PATIENCE

WORKERS = 4


@contextmanager
def running(db, *command, **options):
    environment = os.environ | {"TASKLOOM_DB": str(db)}
    with subprocess.Popen(
        [sys.executable, "-m", *command], cwd=ROOT, env=environment, **options
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def runtime(db):
    with running(db, "taskloom", "serve", "examples/webapp.py", stderr=subprocess.PIPE) as process:
        assert b"Serving" in process.stderr.readline()
        yield process


@contextmanager
def gunicorn(db):
    """Gives its address. The socket listens already, so a request waits for a worker to boot."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = f"--workers {WORKERS} --preload --no-control-socket --pythonpath examples"
        arguments = [*options.split(), "--bind", f"fd://{listener.fileno()}", "webapp:create_app()"]
        with running(db, "gunicorn", *arguments, pass_fds=[listener.fileno()]):
            yield listener.getsockname()


def call(address, method, path, body=None, key=None):
    with closing(HTTPConnection(*address, timeout=PATIENCE)) as connection:
        connection.request(method, path, body, {"Idempotency-Key": key} if key else {})
        response = connection.getresponse()
        return response.status, json.load(response)


def post_to_every_worker(address, body, key):
    """A worker that has said "100 Continue" takes no other request until it has this one's body."""
    with ExitStack() as stack:
        connections = []
        for _ in range(WORKERS):
            connection = stack.enter_context(closing(HTTPConnection(*address, timeout=PATIENCE)))
            headers = {"Idempotency-Key": key, "Content-Length": len(body)}
            connection.request("POST", "/reports", None, headers | {"Expect": "100-continue"})
            assert b"100 Continue" in connection.sock.recv(100, socket.MSG_PEEK)
            connections.append(connection)
        for connection in connections:
            connection.send(body)
        return {json.load(connection.getresponse())["id"] for connection in connections}


def test_four_web_workers_get_each_report_made_once_whether_the_runtime_is_up_or_not(db):
    def post(number):
        status, content = call(address, "POST", "/reports", "word " * number)
        assert status == 202
        return content["id"]

    with ExitStack() as stack, ThreadPoolExecutor(8) as threads:
        first_runtime = stack.enter_context(runtime(db))
        address = stack.enter_context(gunicorn(db))
        [shared] = post_to_every_worker(address, b"To be, or not to be", key="up")
        ids = list(threads.map(post, range(1, 11)))

        first_runtime.kill()
        first_runtime.wait()
        [stored] = post_to_every_worker(address, b"later", key="down")
        ids += threads.map(post, range(11, 21))
        assert call(address, "GET", f"/reports/{stored}")[1]["status"] == "SCHEDULED"
        assert call(address, "POST", "/reports", "other text", key="down")[0] == 409
        assert call(address, "POST", "/reports", "text", key="k" * 1_001)[0] == 400
        assert call(address, "GET", "/reports/nothing")[0] == 404

        stack.enter_context(runtime(db))
        client = Client(db)
        assert [client.get(id).result(PATIENCE)["word"] for id in ids] == list(range(1, 21))
        assert client.get(stored).result(PATIENCE) == {"later": 1}
        client.get(shared).wait(PATIENCE)
        assert call(address, "GET", f"/reports/{shared}") == (
            200,
            {"status": "SUCCEEDED", "words": {"to": 2, "be": 2, "or": 1, "not": 1}},
        )
        assert len(client.views.execution_history()) == 22
