from examples import pipeline as example
from examples.pipeline import SALES, pipeline
from taskloom import Status
from tests.examples.scripts import output_of
from tests.support import step_named


def test_the_script_reports_the_good_rows_and_names_the_bad(tmp_path):
    *totals, first, second = output_of(example, folder=tmp_path).splitlines()

    assert totals == ["Oslo: 135.00 EUR", "Lyon: 120.00 EUR", "Leeds: 90.00 EUR"]
    assert first.startswith("left out line 4: ") and "amount" in first
    assert second.startswith("left out line 7: ") and "XXX" in second


def test_with_too_many_bad_rows_there_is_no_report(rt):
    run = rt.start(pipeline, {"text": SALES + "Rome,,EUR\n"})

    assert run.wait().status is Status.FAILED
    assert step_named(rt.views, run.id, "report").status is Status.SKIPPED
