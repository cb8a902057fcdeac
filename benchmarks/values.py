"""What it costs to store a value and to load it for a step, against msgspec alone.

    python -m benchmarks.values [--repeats 25]

msgspec alone keeps no class, tuple or NaN, so it is the floor and not an alternative. The two take
turns, and the fastest turn of each is compared, in CPU time.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass, make_dataclass
from datetime import date
from decimal import Decimal
from functools import partial
from timeit import Timer
from typing import Any

import msgspec

from benchmarks.markdown import table
from taskloom.events import values

ROWS = 3000
TURN_SECONDS = 0.005
FIELDS = {"id": int, "name": str, "city": str, "total": float, "paid": bool}

Row = make_dataclass("Row", FIELDS.items())
SlotsRow = make_dataclass("SlotsRow", FIELDS.items(), slots=True)
StructRow = msgspec.defstruct("StructRow", list(FIELDS.items()))


@dataclass
class Payment:
    id: int
    payer: str
    amount: Decimal
    day: date


def samples() -> dict[str, tuple[object, Any]]:
    """Each value, with the annotation that it is loaded for."""
    rows = [
        {"id": n, "name": f"customer {n}", "city": "Turku", "total": n * 1.25, "paid": n % 2 == 0}
        for n in range(ROWS)
    ]
    payments = [Payment(n, f"payer {n}", Decimal(n) / 4, date(2030, 1, 2)) for n in range(ROWS)]
    return {
        f"{ROWS:,} dicts": (rows, Any),
        f"{ROWS:,} dataclasses": ([Row(**row) for row in rows], list[Row]),
        f"{ROWS:,} with slots": ([SlotsRow(**row) for row in rows], list[SlotsRow]),
        f"{ROWS:,} Structs": ([StructRow(**row) for row in rows], list[StructRow]),
        f"{ROWS:,} with Decimal and date": (payments, list[Payment]),
        "One dict": (rows[1], dict),
        "One dataclass": (Row(**rows[1]), Row),
    }


def compare(ours: Callable[[], object], floor: Callable[[], object], repeats: int) -> list[str]:
    timers = [Timer(work, timer=time.process_time) for work in (ours, floor)]
    ours()
    calls = max(1, round(TURN_SECONDS / timers[0].timeit(1)))
    turns = [[timer.timeit(calls) / calls for timer in timers] for _ in range(repeats)]
    our_time, floor_time = map(min, zip(*turns, strict=True))
    return [f"{our_time * 1e6:,.1f} µs", f"{our_time / floor_time:.1f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--repeats", type=int, default=25)
    repeats = parser.parse_args().repeats
    lines = []
    for label, (value, annotation) in samples().items():
        stored, text = values.encode(value), msgspec.json.encode(value)
        assert values.load(stored, annotation) == value
        writers = partial(values.encode, value), partial(msgspec.json.encode, value)
        decode = msgspec.json.Decoder(annotation).decode
        readers = partial(values.load, stored, annotation), partial(decode, text)
        lines.append([label, *compare(*writers, repeats), *compare(*readers, repeats)])
    print(table(["Value", "Encode", "Of msgspec", "Load", "Of msgspec"], lines))


if __name__ == "__main__":
    main()
