"""The rows of the scale table."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from benchmarks import markdown


class Finding(NamedTuple):
    case: str
    measured: str
    bar: str
    met: bool


def megabytes(amount: float) -> str:
    return f"{amount:,.0f} MB"


def under(case: str, value: float, limit: float, show: Callable[[float], str]) -> Finding:
    return Finding(case, show(value), f"under {show(limit)}", value < limit)


def within(
    case: str, value: float, reference: float, factor: float, show: Callable[[float], str]
) -> Finding:
    measured = f"{value / reference:.2f}x: {show(value)} against {show(reference)}"
    return Finding(case, measured, f"within {factor:g}x", value <= factor * reference)


def table(findings: Iterable[Finding]) -> str:
    rows = ([case, measured, bar, markdown.verdict(met)] for case, measured, bar, met in findings)
    return markdown.table(["case", "measured", "bar", "bar met"], rows)
