"""With OpenTelemetry's SDK. Its provider is set for good, so each test has a process of its own."""

import json

SETUP = """
import json, sys
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from taskloom import *
from taskloom.testing import VirtualClock
from tests.taskloom.workers import steps

def traced(main):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    result = main()
    spans = [json.loads(span.to_json()) for span in exporter.get_finished_spans()]
    print(json.dumps([result, spans]))
"""


def run(launch, source):
    script = launch(SETUP + source)
    output, errors = script.communicate()
    assert (script.returncode, errors) == (0, "")
    return json.loads(output)


def lineage(spans, span):
    by_id = {each["context"]["span_id"]: each for each in spans}
    parent = by_id.get(span["parent_id"])
    return [*(lineage(spans, parent) if parent else ()), span["name"]]


def test_a_run_joins_its_callers_trace_on_any_worker_and_after_a_reopening(launch):
    seen, spans = run(
        launch,
        """
async def on_loop():
    return steps.span_ids()

def shaky(secret):
    raise ValueError(secret)

def main():
    from distributed import Client as Dask
    places = [Step(steps.span_ids, on=on, name=on) for on in ("thread", "process", "cluster")]
    inner = Task("inner", Step(shaky, retry=Retry(2, delay=0)))
    child = Child(inner, inputs={"secret": Var("secret")}, on_failure="ignore")
    task = Task("job", WaitFor("go"), child, Parallel(on_loop, *places))
    with Dask(processes=False, n_workers=1, dashboard_address=None) as dask:
        with Runtime("runs.db", [task], cluster=dask):
            with trace.get_tracer("web").start_as_current_span("request"):
                run = Client("runs.db").start("job", {"secret": "hunter2"})
        with Runtime("runs.db", [task], cluster=dask) as rt:
            rt.signal(run.id, "go")
            return run.result()

if __name__ == "__main__":
    traced(main)
""",
    )
    names = ["on_loop", "thread", "process", "cluster"]
    assert sorted(" > ".join(lineage(spans, span)[1:]) for span in spans) == sorted(
        ["", "start job", "start job > start inner", *["start job > start inner > shaky"] * 2]
        + [f"start job > {name}" for name in names]
    )
    by_name = {span["name"]: span for span in spans}
    assert [[int(id, 16) for id in ids] for ids in seen] == [
        [
            int(by_name["request"]["context"]["trace_id"], 16),
            int(by_name[name]["context"]["span_id"], 16),
        ]
        for name in names
    ]
    assert by_name["shaky"]["status"] == {"status_code": "ERROR"}
    assert by_name["shaky"]["attributes"]["error.type"] == "ValueError"
    assert "hunter2" not in json.dumps(spans)


def test_each_round_has_a_trace_of_its_own_and_a_repeated_start_no_span(launch):
    _, spans = run(
        launch,
        """
def main():
    task, clock = Task("watch", Polling(Child(Task("load", steps.where)), every=60)), VirtualClock()
    with Runtime("runs.db", clock=clock) as rt:
        rt.start(task), rt.start(task)
        clock.advance(60)

traced(main)
""",
    )
    (poller,) = (span for span in spans if span["name"] == "start watch")
    attempts = [span for span in spans if span["name"] == "where"]
    assert [lineage(spans, each) for each in attempts] == [
        ["round watch", "start load", "where"]
    ] * 2
    assert len({span["context"]["trace_id"] for span in spans}) == 3
    links = [span["links"][0]["context"] for span in spans if span["name"] == "round watch"]
    assert links == [poller["context"]] * 2


def test_without_a_provider_nothing_is_imported(launch):
    script = launch("""
        import sys
        from taskloom import Runtime, Step, Task
        with Runtime("runs.db") as rt:
            rt.start(Task("job", Step(lambda: 1, name="one"))).result()
        unused = "opentelemetry", "prometheus", "asyncio"
        print([name for name in sys.modules if name.startswith(unused)])
    """)
    assert script.communicate() == ("[]\n", "")
