"""Rows as a table: aligned in a terminal, and whole in a pipe."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from taskloom.cli.output import STYLES, console, print_json_array
from taskloom.cli.text import printable, shortened
from taskloom.events.instants import local_time
from taskloom.events.types import Status
from taskloom.projections.views.reasons import gist

if TYPE_CHECKING:
    from rich.text import Text

# Each heading, and its cell in a row. A tuple is a cell of reasons, of which any may be None.
Columns: TypeAlias = Mapping[str, Callable[[Any], Any]]

_NAMES = ("TASK", "NAME", "PER", "KEY", "LABELS", "ITEM", "VARIABLE", "COMMAND")
_PROSE = ("DETAIL", "RESULT", "VALUE")  # a table has one at most
_SPARE = ("ENDED", "LABELS", "TOOK", "STARTED")  # a narrow terminal loses them in this order
_NARROWEST_NAME = 16
_LONGEST_TEXT = 240


def print_rows(columns: Columns, rows: Sequence[object], as_json: bool) -> None:
    if as_json:
        print_json_array(rows)
    else:
        print_table(columns, rows)


def print_table(columns: Columns, rows: Sequence[object]) -> None:
    if sys.stdout.isatty() and rows:
        drawn = {name: [_drawn(cell(row)) for row in rows] for name, cell in columns.items()}
        _print_aligned({name: cells for name, cells in drawn.items() if any(cells)})
        return
    click.echo("\t".join(columns))
    for row in rows:
        click.echo("\t".join(_cell_text(cell(row)) for cell in columns.values()))


def _print_aligned(columns: dict[str, list[Text]]) -> None:
    """Prose comes last. Rather than be cut, it stands under its row."""
    from rich.padding import Padding
    from rich.segment import Segments
    from rich.table import Column, Table

    screen = console()
    prose = {name: columns.pop(name) for name in _PROSE if name in columns}
    for name in _SPARE:
        if _width(columns, _NARROWEST_NAME) > screen.width:
            columns.pop(name, None)
    if _width(columns | prose, _LONGEST_TEXT) <= screen.width:
        columns, prose = columns | prose, {}
    # Rich narrows only the columns that may wrap, so ids and times stay whole.
    headings = (Column(name, no_wrap=name not in _NAMES) for name in columns)
    table = Table(*headings, box=None, pad_edge=False)
    for cells in zip(*columns.values(), strict=True):
        for cell in cells:
            cell.no_wrap = True
        table.add_row(*cells)
    lines = screen.render_lines(table, pad=False, new_lines=True)
    first = len(lines) - table.row_count
    for number, line in enumerate(lines, -first):
        screen.print(Segments(line))
        for cells_below in prose.values():
            if number >= 0 and cells_below[number]:
                screen.print(Padding.indent(cells_below[number], 2))


def _width(columns: Mapping[str, list[Text]], widest_name: int) -> int:
    def of(name: str) -> int:
        widest = max(len(name), *(cell.cell_len for cell in columns[name]))
        return min(widest, widest_name) if name in _NAMES else widest

    return sum(of(name) + 2 for name in columns) - 2


def _drawn(cell: object) -> Text:
    from rich.text import Text

    if isinstance(cell, tuple):
        cell = tuple(map(gist, filter(None, cell)))
    style = STYLES[cell] if isinstance(cell, Status) else ""
    return Text(shortened(_cell_text(cell), _LONGEST_TEXT), style)


def _cell_text(cell: object) -> str:
    if isinstance(cell, datetime):
        return local_time(cell)
    if isinstance(cell, tuple):
        cell = "; ".join(filter(None, cell))
    return "" if cell is None else printable(str(cell))
