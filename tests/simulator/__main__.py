"""Runs many seeds, and prints each one that fails."""

import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import click

from tests.simulator.seeds import try_seeds

_SEEDS_A_LOT = 100


@click.command()
@click.option("--seeds", type=click.IntRange(1), default=1_000, help="How many seeds to run.")
@click.option("--first", type=click.IntRange(0), default=0, help="The first seed.")
@click.option("--jobs", type=click.IntRange(1), default=os.cpu_count(), help="How many processes.")
@click.option("--trace", is_flag=True, help="Print every turn, fault and event.")
def main(seeds, first, jobs, trace):
    """Runs the deterministic simulator. A seed always takes the same course."""
    every = range(first, first + seeds)
    lots = [every[start : start + _SEEDS_A_LOT] for start in range(0, seeds, _SEEDS_A_LOT)]
    total, failed = Counter(), []
    with ProcessPoolExecutor(1 if trace else jobs) as pool:
        for tally, failures in pool.map(partial(try_seeds, trace=trace), lots):
            total += tally
            failed += failures
            for seed, failure in failures.items():
                click.echo(f"seed {seed}: {failure}")
    click.echo(f"{seeds - len(failed):,} of {seeds:,} seeds passed")
    click.echo(", ".join(f"{count:,.0f} {name}" for name, count in sorted(total.items())))
    if failed:
        click.echo(f"To see one: python -m tests.simulator --first {failed[0]} --seeds 1 --trace")
        sys.exit(1)


if __name__ == "__main__":
    main()
