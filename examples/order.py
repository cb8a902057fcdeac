"""An order that holds stock and money until someone decides, and gives both back on a rejection.

    python examples/order.py place A7      # waits for the decision, for a day at most
    python examples/order.py approve A7    # or reject, or abort, in another terminal

The first command may be killed and run again at any time, even while it is undoing.
"""

import argparse
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from taskloom import Client, Parallel, Retry, Runtime, Step, Task, Validator, WaitFor


@dataclass
class Order:
    sku: str
    quantity: int = 1


def reserve(sku: str, quantity: int) -> str:
    print(f"reserved {quantity} of {sku}", flush=True)
    return "shelf 12"


def release(shelf: str) -> None:
    print(f"released {shelf}")


def charge(quantity: int) -> int:
    return 25 * quantity


def refund(paid: int) -> None:
    print(f"refunded {paid}")


def approved(approve: str | None) -> bool:
    return approve is not None  # a race's losers are None


def ship(shelf: str) -> None:
    print(f"shipped from {shelf}")


def notify(sku: str, outcome: dict[str, str | None]) -> None:
    print(f"to the customer: your order of {sku} has ended as {outcome['status']}")


order = Task(
    "order",
    Step(reserve, into="shelf", undo=release),
    Step(charge, into="paid", undo=Step(refund, retry=Retry(5))),
    Parallel(
        WaitFor("approve", takes=str),
        WaitFor("reject", takes=str),
        first=1,
        timeout=timedelta(days=1),
        name="decision",
    ),
    Validator(approved),
    ship,
    always=[notify],
    takes=Order,
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Place an order, or decide on one.")
    parser.add_argument("action", choices=["place", "approve", "reject", "abort"])
    parser.add_argument("sku")
    arguments = parser.parse_args()
    log = Path("demo/order/runs.db")
    if arguments.action == "place":
        log.parent.mkdir(parents=True, exist_ok=True)
        with Runtime(log, [order]) as rt:
            rt.start(order, Order(arguments.sku), key=arguments.sku).wait()
    else:
        client = Client(log)
        run = client.get(task="order", key=arguments.sku)
        if arguments.action == "abort":
            run.abort()
        else:
            client.signal(run.id, arguments.action, "the manager")
