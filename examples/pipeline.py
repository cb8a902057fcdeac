"""A sales report as a Graph, which goes on though a few rows are bad.

    python examples/pipeline.py
    taskloom graph examples/pipeline.py    # draws what needs what

No order is written down: each node starts once those that its parameters name have ended.
"""

import csv
from collections import Counter
from pathlib import Path
from typing import Any

from taskloom import Graph, RunTasks, Runtime, Task, Var

SALES = """\
city,amount,currency
Oslo,1200,NOK
Lyon,80,EUR
Lyon,n/a,EUR
Leeds,50,GBP
Oslo,300,NOK
Bern,70,XXX
Leeds,25,GBP
Lyon,40,EUR
"""


def rows(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(text.splitlines()))


def rates() -> dict[str, int]:
    return {"EUR": 100, "GBP": 120, "NOK": 9}  # in euro cents


def to_cents(city: str, amount: int, currency: str, rates: dict[str, int]) -> tuple[str, int]:
    return city, amount * rates[currency]


def totals(sales: list[tuple[str, int] | None]) -> dict[str, int]:
    cents = Counter[str]()
    for city, amount in filter(None, sales):  # a bad row has left a None
        cents[city] += amount
    return dict(cents.most_common())


def rejects(bad: list[dict[str, Any]]) -> list[str]:
    return [f"left out line {row['index'] + 2}: {row['error']}" for row in bad]


def report(totals: dict[str, int], rejects: list[str]) -> str:
    return "\n".join([f"{city}: {cents / 100:.2f} EUR" for city, cents in totals.items()] + rejects)


pipeline = Task(
    "pipeline",
    Graph(
        rows,
        rates,
        RunTasks(to_cents, Var("rows"), into="sales", tolerate=0.25, failures_into="bad"),
        totals,
        rejects,
        report,
    ),
)

if __name__ == "__main__":
    folder = Path("demo/pipeline")
    folder.mkdir(parents=True, exist_ok=True)
    with Runtime(folder / "runs.db", [pipeline]) as rt:
        print(rt.start(pipeline, {"text": SALES}).result()["report"])
