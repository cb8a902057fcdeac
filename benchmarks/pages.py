"""Times each kind of dashboard page on an existing log: `python benchmarks/pages.py FILE`.

It picks the log's largest batch and longest poller, and fetches their pages over HTTP.
"""

import argparse
import statistics
import threading
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from taskloom import Client, TaskloomError
from taskloom.events.storage import files
from taskloom.web.details import OF_ITEMS
from taskloom.web.server import Server

BAR_MS = 100
REQUESTS = 7


def pages(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each kind of page, with its addresses. A replay has one for each place that it is tried."""
    views = Client(path).views
    yield "Execution History", ["/"]
    for oldest in views.execution_history(limit=100)[-1:]:
        yield "Execution History, oldest page", [f"/?after={oldest.cursor}"]
        filters = f"task={quote(oldest.task)}&status=FAILED&last=week"
        yield "Execution History, filtered", [f"/?{filters}"]
        yield "an early run or round", [f"/runs/{oldest.id}"]
        yield "searching for part of an id", [f"/find?q={oldest.run_id[1:]}"]
    yield "Execution Summary", ["/summary"]
    yield "Polling History", ["/polling"]
    yield "  blocked pollers", ["/polling?status=BLOCKED"]
    yield "Execution History, blocked", ["/?status=BLOCKED"]
    yield "Execution History, part of a task's name", ["/?task=E&last=day"]
    yield "Tasks", ["/tasks"]
    yield "  each task", [f"/tasks?name={quote(row.task)}" for row in views.totals()]
    yield "Limits", ["/limits"]
    yield "Health", ["/health"]
    for keyed in [row for row in views.execution_history(limit=100) if row.key][:1]:
        yield "searching for a key", [f"/find?q={quote(keyed.key)}"]
        yield "searching for the start of a key", [f"/find?q={quote(keyed.key[:3])}"]
    yield "searching in vain", ["/find?q=uuuu", "/find?q=team=none"]
    for kind, noun, part in (("run_tasks", "batch", "item"), ("polling_loop", "poller", "round")):
        with files.reading(path) as connection:
            largest = connection.execute(
                """SELECT id, run_id, total, seq,
                    (SELECT max(seq) FROM events WHERE actor = l.run_id),
                    (SELECT max(seq) FROM events WHERE actor = l.id)
                FROM lifecycles l JOIN counts USING (id)
                WHERE kind = ? ORDER BY total DESC LIMIT 1""",
                [kind],
            ).fetchone()
        if largest is None:
            continue
        id, run_id, total, first, *lasts = largest
        run, length = f"/runs/{run_id}", max(lasts) - first
        places = [first + length * share // (REQUESTS - 1) for share in range(REQUESTS)]
        yield f"run with a {noun} of {total:,} {part}s", [run]
        yield "  with its variables", [f"{run}?variables=1"]
        yield "  replayed, from start to end", [f"{run}?at={seq}" for seq in places]
        yield "  replayed, with its variables", [f"{run}?at={seq}&variables=1" for seq in places]
        yield f"  the {noun}", [f"/runs/{id}"]
        middle = f"{total // 2}" if noun == "batch" else f"{total // 2}.0"
        yield f"  the {noun}, halfway in", [f"/runs/{id}?after={middle}"]
        if noun == "batch":
            yield "  its items of each status", [f"/runs/{id}?status={each}" for each in OF_ITEMS]
        yield "  its logs", [f"{run}/logs"]
        yield f"  one {part}", [f"/runs/{id}.{max(total - 1, 0)}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    try:
        path = files.locate(parser.parse_args().log)
        server = Server(path, 0)
    except TaskloomError as error:
        parser.error(str(error))
    threading.Thread(target=server.run, daemon=True).start()
    base, _, token = server.link.partition("/?token=")
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    browser.addheaders = [("Authorization", f"Bearer {token}")]
    browser.open(base).close()

    with files.reading(path) as connection:
        (events,) = connection.execute("SELECT count(*) FROM events").fetchone()
    print(f"{events:,} events; {REQUESTS} requests a row, the first included; bar {BAR_MS} ms\n")
    print(f"| {'page':<44} | median ms | slowest ms | largest kB | under the bar |")
    print(f"| {'-' * 44} | --------: | ---------: | ---------: | ------------- |")
    for name, addresses in pages(path):
        times, sizes = [], []
        for address in (addresses * REQUESTS)[: max(REQUESTS, len(addresses))]:
            began = time.perf_counter()
            with browser.open(base + address) as response:  # raises unless the page was drawn
                sizes.append(len(response.read()) / 1000)
            times.append((time.perf_counter() - began) * 1000)
        figures = f"{statistics.median(times):>9.0f} | {max(times):>10.0f} | {max(sizes):>10.0f}"
        print(f"| {name:<44} | {figures} | {'yes' if max(times) < BAR_MS else 'NO':<13} |")


if __name__ == "__main__":
    main()
