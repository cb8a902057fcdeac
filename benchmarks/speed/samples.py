"""The data and the steps that every system is given. It needs the standard library alone.

Each step notes its call, and does as little as its job allows, so that the time is the system's.
"""

import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Any, TypeAlias

Row: TypeAlias = dict[str, Any]

ROWS = 3_000

calls: list[object] = []

_CITIES = ("Turku", "São Paulo", "Nairobi", "Osaka", "Lyon", "Denver", "Kraków")
_WORDS = """the a of to and in is that for it with as on order customer invoice refund shipped
    found total status payment address warehouse delayed because should would check result
    search again record number missing confirmed yesterday account balance policy""".split()  # noqa: SIM905
_FEE = Decimal("0.25")
_DAY = timedelta(days=1)


@dataclass
class Invoice:
    id: int
    customer: str
    city: str
    amount: Decimal
    due: datetime
    paid: bool


def numbers(count: int) -> list[int]:
    return [*range(count)]


def orders(count: int = ROWS) -> list[Row]:
    dice = random.Random(count)
    return [
        {
            "id": 100_000 + number,
            "customer": f"customer-{dice.getrandbits(32):08x}@example.com",
            "city": dice.choice(_CITIES),
            "quantity": dice.randint(1, 20),
            "total": dice.randrange(100, 50_000) / 100,
            "paid": dice.random() < 0.7,
        }
        for number in range(count)
    ]


def invoices(count: int = ROWS) -> list[Invoice]:
    first = datetime(2030, 1, 1, tzinfo=UTC)
    return [
        Invoice(
            order["id"],
            order["customer"],
            order["city"],
            Decimal(f"{order['total']:.2f}"),
            first + timedelta(seconds=617 * number),
            order["paid"],
        )
        for number, order in enumerate(orders(count))
    ]


def prompt() -> list[Row]:
    return [{"role": "system", "content": _prose(-2)}, {"role": "user", "content": _prose(-1)}]


def increment(value: int) -> int:
    calls.append(value)
    return value + 1


def restock(value: list[Row]) -> list[Row]:
    """Changes every row, so that no two results have anything to share."""
    calls.append(value[0]["quantity"])
    for order in value:
        order["quantity"] += 1
    return value


def postpone(value: list[Invoice]) -> list[Invoice]:
    calls.append(value[0].due)
    for invoice in value:
        invoice.amount += _FEE
        invoice.due += _DAY
    return value


def price(value: Row) -> Row:
    calls.append(value["id"])
    return {**value, "tax": round(value["total"] * 0.24, 2)}


def reply(value: list[Row]) -> list[Row]:
    """What one pass of an agent adds to its messages: a call of a tool, and the tool's answer."""
    calls.append(turn := len(value))
    call = {"id": f"call_{turn}", "name": "search", "arguments": {"query": f"order {turn}"}}
    return [
        {"role": "assistant", "content": _prose(turn), "tool_calls": [call]},
        {"role": "tool", "content": _prose(turn + 1), "tool_call_id": call["id"]},
    ]


def converse(value: list[Row]) -> list[Row]:
    return value + reply(value)


@cache
def _prose(seed: int) -> str:
    dice = random.Random(str(seed))
    return " ".join(dice.choices(_WORDS, k=dice.randint(10, 120)))
