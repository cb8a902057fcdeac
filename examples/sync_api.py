"""Copies customers from a paginated HTTP API into SQLite, through throttling and outages.

    python examples/sync_api.py

It brings its own unreliable API, on 127.0.0.1, and writes to demo/sync_api. There is one sync a
day: killed and run again, it goes on from the page that it had reached.
"""

import json
import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import cycle
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import urlopen

from taskloom import Retry, Runtime, Step, SubTask, Task, current


@dataclass
class Page:
    customers: list[dict[str, Any]]
    next: str | None


def fetch_page(api: str, cursor: str = "0") -> Page:
    try:
        with urlopen(f"{api}/customers?cursor={cursor}", timeout=10) as response:
            return Page(**json.load(response))
    except HTTPError as error:
        error.close()
        if error.code == 429:
            current().sleep(int(error.headers.get("Retry-After", 0)))
        elif error.code < 500:
            raise ValueError(f"the API refused the request with {error.code}") from error
        raise


def store_page(page: Page, database: Path) -> str | None:
    """A step that is cut short runs again, so storing a page twice must be harmless."""
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("CREATE TABLE IF NOT EXISTS customers (id INTEGER PRIMARY KEY, name)")
        connection.executemany("REPLACE INTO customers VALUES (:id, :name)", page.customers)
    return page.next


def no_more_pages(cursor: str | None) -> bool:
    return cursor is None


sync = Task(
    "sync",
    SubTask(
        Step(fetch_page, retry=Retry(5, delay=0.1, on=OSError), timeout=60, into="page"),
        Step(store_page, into="cursor"),
        until=no_more_pages,
    ),
)


@contextmanager
def unreliable_api(total: int = 250, page_size: int = 50) -> Iterator[str]:
    """Stands in for the real service, and gives its address."""
    statuses = cycle([200, 503, 200, 200, 429, 500, 200])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            status = next(statuses) if self.path.startswith("/customers?") else 404
            self.send_response(status)
            if status == 429:
                self.send_header("Retry-After", "1")
            self.end_headers()
            if status == 200:
                start = int(self.path.partition("cursor=")[2])
                end = min(start + page_size, total)
                customers = [{"id": id, "name": f"Customer {id}"} for id in range(start, end)]
                page = {"customers": customers, "next": str(end) if end < total else None}
                self.wfile.write(json.dumps(page).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")  # shows each attempt that fails
    folder = Path("demo/sync_api")
    folder.mkdir(parents=True, exist_ok=True)
    database = folder / "customers.sqlite"
    # The address is a resource, since it changes from one launch to the next. So would a token be.
    with (
        unreliable_api() as api,
        Runtime(folder / "runs.db", [sync], resources={"api": api}) as rt,
    ):
        run = rt.start(sync, {"database": database}, key=str(date.today()))
        run.result()
        print(f"{rt.views.steps(run.id)[0].passes} pages are in {database}")
