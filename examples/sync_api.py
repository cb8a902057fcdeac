"""Copies three collections from a paginated HTTP API into SQLite, within the API's rate.

    python examples/sync_api.py [ADDRESS]

Without an address it brings its own unreliable API, on 127.0.0.1. It writes to demo/sync_api. Each
collection has one run a day. Killed and run again, each goes on from the page that it had reached,
and the rate and any Retry-After still hold.
"""

import json
import logging
import sqlite3
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import cycle
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import urlopen

from taskloom import Limit, Retry, RetryAfter, Runtime, Step, SubTask, Task

COLLECTIONS = ("customers", "orders", "invoices")

# The API allows 10 requests in any second, whichever run makes them. A request counts here when it
# is logged, and there when it arrives. So the margin is the 2 that may be on their way.
api_limit = Limit("api", at_once=2, rate=(8, 1))


@dataclass
class Page:
    rows: list[dict[str, Any]]
    next: str | None


def fetch_page(api: str, collection: str, cursor: str = "0") -> Page:
    try:
        with urlopen(f"{api}/{collection}?cursor={cursor}", timeout=10) as response:
            return Page(**json.load(response))
    except HTTPError as error:
        error.close()
        if error.code == 429:
            raise RetryAfter(int(error.headers.get("Retry-After", 1))) from error
        if error.code < 500:
            raise ValueError(f"the API refused the request with {error.code}") from error
        raise


def store_page(page: Page, collection: str, database: Path) -> str | None:
    """A step that is cut short runs again, so storing a page twice must be harmless."""
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(f"CREATE TABLE IF NOT EXISTS {collection} (id INT PRIMARY KEY, name)")
        connection.executemany(f"REPLACE INTO {collection} VALUES (:id, :name)", page.rows)
    return page.next


def no_more_pages(cursor: str | None) -> bool:
    return cursor is None


sync = Task(
    "sync",
    SubTask(
        Step(fetch_page, limit=api_limit, retry=Retry(8, delay=0.1, on=OSError), into="page"),
        Step(store_page, into="cursor"),
        until=no_more_pages,
    ),
)


def main(api: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    database = folder / "copy.sqlite"
    # The address is a resource, since it changes from one launch to the next. So would a token be.
    with Runtime(folder / "runs.db", [sync], resources={"api": api}) as rt:
        runs = [
            rt.start(sync, {"collection": name, "database": database}, key=f"{name} {date.today()}")
            for name in COLLECTIONS
        ]
        for name, run in zip(COLLECTIONS, runs, strict=True):
            run.result()
            print(f"{rt.views.steps(run.id)[0].passes} pages of {name} are in {database}")


@contextmanager
def unreliable_api(record: Callable[[str, int], None] = print) -> Iterator[str]:
    """Stands in for the real service, and gives its address. It records each path and status."""
    statuses = cycle([200, 503, 200, 429, 200, 200, 500, 200, 200])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            collection, _, cursor = self.path[1:].partition("?cursor=")
            status = next(statuses) if collection in COLLECTIONS else 404
            record(self.path, status)
            self.send_response_only(status)
            if status == 429:
                self.send_header("Retry-After", "1")
            self.end_headers()
            if status == 200:
                ids = range(int(cursor), int(cursor) + 50)
                rows = [{"id": id, "name": f"{collection} {id}"} for id in ids]
                page = {"rows": rows, "next": str(ids.stop) if ids.stop < 200 else None}
                self.wfile.write(json.dumps(page).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")  # shows each attempt that fails
    with nullcontext(sys.argv[1]) if sys.argv[1:] else unreliable_api() as address:
        main(address, Path("demo/sync_api"))
