from datetime import timedelta

import pytest

from examples import order as example
from examples.order import Order, order
from tests.examples.scripts import launched, output_of


def test_an_approved_order_is_shipped_and_nothing_is_undone(rt, capsys):
    run = rt.start(order, Order("A7", 2))
    rt.signal(run.id, "approve", "Ann")
    run.result()

    assert capsys.readouterr().out.splitlines() == [
        "reserved 2 of A7",
        "shipped from shelf 12",
        "to the customer: your order of A7 has ended as SUCCEEDED",
    ]


@pytest.mark.parametrize("ending", ["rejection", "silence", "abort"])
def test_any_other_end_gives_back_the_money_and_then_the_stock(rt, clock, capsys, ending):
    run = rt.start(order, Order("A7", 2))
    clock.advance(timedelta(hours=23))
    if ending == "rejection":
        rt.signal(run.id, "reject", "Ann")
    elif ending == "abort":
        run.abort()
    status = "ABORTED" if ending == "abort" else "FAILED"

    assert run.wait().status == status
    assert capsys.readouterr().out.splitlines()[1:] == [
        "refunded 50",
        "released shelf 12",
        f"to the customer: your order of A7 has ended as {status}",
    ]


def test_the_script_undoes_an_order_that_is_rejected_while_it_is_down(tmp_path):
    with launched(example, "place", "A7", folder=tmp_path) as process:
        assert "reserved" in process.stdout.readline()
    output_of(example, "reject", "A7", folder=tmp_path)

    assert "refunded 25\nreleased shelf 12\n" in output_of(example, "place", "A7", folder=tmp_path)
