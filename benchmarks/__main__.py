"""Prints the speed and scale tables as Markdown. Progress goes to standard error."""

import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks import machine
from benchmarks.fresh import TrialFailed
from benchmarks.scale import (
    batch,
    big_log,
    fairness,
    findings,
    flow,
    folding,
    interfaces,
    keep,
    limits,
    poller,
    sleepers,
    step_logs,
    turns,
    views,
)
from benchmarks.settings import Settings
from benchmarks.speed import chart, comparison
from benchmarks.speed.comparison import BASELINE, OURS, PEERS, SYSTEMS
from benchmarks.speed.workloads import WORKLOADS
from taskloom import TaskloomError

SCALE_CASES = {
    "big-batch": batch.measure,
    "sleepers": sleepers.measure_asleep,
    "waking": sleepers.measure_waking,
    "poller": poller.measure,
    "views": views.measure,
    "replay": folding.measure,
    "fairness": fairness.measure,
    "turns": turns.measure,
    "limits": limits.measure,
    "flow": flow.measure,
    "step-logs": step_logs.measure,
    "keep": keep.measure,
    "interfaces": interfaces.measure,
}
# Writing these logs takes most of the time and is not timed, so it is done side by side, first.
_PREPARATIONS: dict[str, Callable[[Settings], object]] = {
    "sleepers": sleepers.prepare,
    "poller": poller.prepare,
    "views": big_log.provide,
    "replay": big_log.provide,
}
_FILE = click.Path(dir_okay=False, writable=True, resolve_path=True, path_type=Path)


@click.command()
@click.argument(
    "chosen",
    nargs=-1,
    metavar="[CASE]...",
    type=click.Choice(["speed", "scale", *WORKLOADS, *SCALE_CASES]),
)
@click.option(
    "--peers",
    metavar="PYTHON",
    help="An interpreter that has the peers, such as `make .venv-peers/installed` gives.",
)
@click.option(
    "--against",
    type=click.Choice(SYSTEMS[1:], case_sensitive=False),
    multiple=True,
    default=SYSTEMS[1:],
    help="A system for the speed table, beside taskloom. Repeat it for more. [default: all]",
)
@click.option(
    "--fraction",
    type=click.FloatRange(0, 1, min_open=True),
    default=1,
    help="Multiplies every size, for a quick look. Try 0.02.",
)
@click.option(
    "--trials",
    type=click.IntRange(min=1),
    default=5,
    show_default=True,
    help="How many trials make a median.",
)
@click.option(
    "--folder",
    type=click.Path(file_okay=False, writable=True, resolve_path=True, path_type=Path),
    default="build",
    show_default=True,
    help="Where the databases go meanwhile: on a real disk, with 10 GB free.",
)
@click.option(
    "--log",
    type=_FILE,
    help="Keeps the 5,000,000-event log of `views` and `replay` here, or reuses the one here.",
)
@click.option("--chart", "chart_path", type=_FILE, help="Writes the speed table here as an SVG.")
def main(
    chosen: tuple[str, ...],
    peers: str | None,
    against: tuple[str, ...],
    fraction: float,
    trials: int,
    folder: Path,
    log: Path | None,
    chart_path: Path | None,
) -> None:
    """Measures taskloom: both tables, or the tables and cases that are named.

    \b
    speed: steps, runs, batch, latency, first-result, dict-rows, dataclass-rows, agent,
      agent-appending, dict-batch, status, history, client, children, signals, async-items
    scale: big-batch, sleepers, waking, poller, views, replay, fairness, turns, limits,
      flow, step-logs, keep, interfaces

    A missed bar is only reported. The exit status is 1 if a trial did not do its work.
    """
    names = set(chosen or ("speed", "scale"))
    workloads = [name for name in WORKLOADS if names & {name, "speed"}]
    cases = [name for name in SCALE_CASES if names & {name, "scale"}]
    systems = [system for system in SYSTEMS if system in (OURS, *against)]
    peers_python = _find_python(peers) if workloads and set(against) & set(PEERS) else ""
    if chart_path and BASELINE not in systems:
        raise click.UsageError(f"--chart draws ratios to {BASELINE}; add --against {BASELINE}")
    if chart_path and not workloads:
        raise click.UsageError("--chart draws the speed table; name `speed` or one of its cases")
    if log and not names & {"scale", "views", "replay"}:
        raise click.UsageError("--log is for `views` and `replay`; name one of them, or `scale`")
    for place in (folder, *(file.parent for file in (log, chart_path) if file)):
        place.mkdir(parents=True, exist_ok=True)

    click.echo(machine.describe(folder))
    if fraction < 1:
        click.echo(f"\n**Sizes are {fraction:g} of those that the bars are meant for.**")
    with TemporaryDirectory(prefix="benchmarks-", dir=folder) as scratch:
        settings = Settings(Path(scratch), log or Path(scratch, "big.db"), fraction, trials)
        try:
            if workloads:
                _report_speed(workloads, systems, peers_python, settings, chart_path)
            if cases:
                _report_scale(cases, settings)
        except (TrialFailed, TaskloomError) as error:
            raise click.ClickException(str(error)) from error


def _find_python(peers: str | None) -> str:
    if peers is None:
        raise click.UsageError("the speed table needs --peers; `make bench` installs them")
    found = shutil.which(peers)
    if found is None:
        raise click.BadParameter(f"{peers!r} is not a program", param_hint="--peers")
    return str(Path(found).absolute())  # resolving the link would leave its environment


def _report_speed(
    workloads: list[str],
    systems: list[str],
    peers_python: str,
    settings: Settings,
    chart_path: Path | None,
) -> None:
    comparisons = comparison.compare(workloads, systems, peers_python, settings)
    click.echo(f"\n## Speed\n\n{comparison.table(comparisons)}\n")
    click.echo(comparison.footnote(comparisons, peers_python))
    if chart_path:
        chart_path.write_text(chart.draw(comparisons), encoding="utf-8")


def _report_scale(cases: list[str], settings: Settings) -> None:
    if preparations := {_PREPARATIONS[name] for name in cases if name in _PREPARATIONS}:
        click.echo("writing the long logs: several minutes at full size", err=True)
        with ThreadPoolExecutor() as threads:
            list(threads.map(lambda prepare: prepare(settings), preparations))
    found: list[findings.Finding] = []
    try:
        for name in cases:
            click.echo(f"{name}: started", err=True)
            began = time.monotonic()
            found += SCALE_CASES[name](settings)
            click.echo(f"{name}: took {time.monotonic() - began:.0f} s", err=True)
    finally:  # a late failure or Ctrl-C should not lose many minutes of figures
        click.echo(f"\n## Scale\n\n{findings.table(found)}")


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
