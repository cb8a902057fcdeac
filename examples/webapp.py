"""A web app that hands its slow work to a runtime in another process.

    taskloom serve examples/webapp.py
    gunicorn --workers 4 --bind 127.0.0.1:8000 --pythonpath examples 'webapp:create_app()'

    curl --data-binary @README.md --header 'Idempotency-Key: readme' 127.0.0.1:8000/reports
    curl 127.0.0.1:8000/reports/ID

A report that has been accepted is made once, even if the runtime is down at the time, and a request
that is repeated with its key gets the same report from any of the web workers.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable
from http import HTTPStatus
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from taskloom import BadValue, Client, KeyConflict, NotFound, Status, Task

MAX_BYTES = 1_000_000

Reply = tuple[HTTPStatus, dict[str, object]]


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def commonest(words: list[str]) -> dict[str, int]:
    return dict(Counter(words).most_common(10))


report = Task("report", words, commonest)


def submit(client: Client, request: WSGIEnvironment) -> Reply:
    body = request["wsgi.input"].read(MAX_BYTES + 1)
    if len(body) > MAX_BYTES:
        return HTTPStatus.REQUEST_ENTITY_TOO_LARGE, {"error": f"at most {MAX_BYTES:,} bytes"}
    inputs = {"text": body.decode(errors="replace")}
    run = client.start("report", inputs, key=request.get("HTTP_IDEMPOTENCY_KEY"))
    return HTTPStatus.ACCEPTED, {"id": run.id}


def look_up(client: Client, run_id: str) -> Reply:
    run = client.get(run_id)
    status = run.status
    words = run.result() if status is Status.SUCCEEDED else None
    return HTTPStatus.OK, {"status": status, "words": words}


def respond(client: Client, request: WSGIEnvironment) -> Reply:
    try:
        match request["REQUEST_METHOD"], request["PATH_INFO"].strip("/").split("/"):
            case "POST", ["reports"]:
                return submit(client, request)
            case "GET", ["reports", run_id]:
                return look_up(client, run_id)
            case _:
                return HTTPStatus.NOT_FOUND, {"error": "POST /reports, or GET /reports/ID"}
    except NotFound as error:
        return HTTPStatus.NOT_FOUND, {"error": str(error)}
    except KeyConflict as error:
        return HTTPStatus.CONFLICT, {"error": str(error)}
    except BadValue as error:
        return HTTPStatus.BAD_REQUEST, {"error": str(error)}


def create_app() -> WSGIApplication:
    # A client holds no connection, so with --preload it may be made before the workers are forked.
    client = Client(os.environ.get("TASKLOOM_DB", "taskloom.db"))

    def app(request: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        status, content = respond(client, request)
        start_response(f"{status.value} {status.phrase}", [("Content-Type", "application/json")])
        return [json.dumps(content).encode() + b"\n"]

    return app
