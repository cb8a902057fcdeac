"""The speed table as an SVG: a panel of bars for each workload, where longer is faster.

It has no background, and its colours stand out from both white and near-black. A style that asked
for the colour scheme would follow the reader's system, which the page around it may not do.
"""

from collections.abc import Iterator, Sequence
from html import escape

from benchmarks.speed.comparison import BASELINE, OURS, PEERS, Comparison

_INK, _ACCENT = "#747c87", "#2f7de1"
_COLUMNS = 2
_PANEL_WIDTH, _PANEL_HEIGHT = 380, 144
_LINE, _LABEL_WIDTH, _LONGEST_BAR = 20, 82, 156
_SHOWN = (OURS, *PEERS)  # the floor would dwarf them all


def draw(comparisons: Sequence[Comparison]) -> str:
    panels = [*map(_panel, comparisons), _legend()]
    width, height = _COLUMNS * _PANEL_WIDTH, -(-len(panels) // _COLUMNS) * _PANEL_HEIGHT
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" fill="{_INK}" font-size="13" '
        'font-family="system-ui, Helvetica, Arial, sans-serif">',
        f"<title>The speed of {OURS} beside {', '.join(PEERS)}</title>",
    ]
    for position, panel in enumerate(panels):
        row, column = divmod(position, _COLUMNS)
        corner = f"{column * _PANEL_WIDTH} {row * _PANEL_HEIGHT}"
        lines += [f'<g transform="translate({corner})">', *panel, "</g>"]
    return "\n".join([*lines, "</svg>\n"])


def _panel(comparison: Comparison) -> Iterator[str]:
    yield f'<text y="16" font-size="14" font-weight="bold">{escape(comparison.title)}</text>'
    shown = [system for system in _SHOWN if system in comparison.trials]
    fastest = max(map(comparison.ratio, shown))
    for line, system in enumerate(shown, 2):
        ratio, baseline = comparison.ratio(system), line * _LINE
        length = _LONGEST_BAR * ratio / fastest
        figure = comparison.figure(system) + ("" if system == BASELINE else f" ({ratio:.1f}&#215;)")
        style = f' fill="{_ACCENT}" font-weight="bold"' if system == OURS else ""
        yield (
            f'<g{style}><text y="{baseline}">{system}</text>'
            f'<rect x="{_LABEL_WIDTH}" y="{baseline - 11}" width="{length:.1f}" height="13" '
            f'rx="2"/><text x="{_LABEL_WIDTH + length + 6:.1f}" y="{baseline}">{figure}</text></g>'
        )


def _legend() -> Iterator[str]:
    sentences = (
        "A longer bar is faster. Each panel has its own scale.",
        f"In brackets: times as fast as {BASELINE} on WAL.",
        "All sync every commit. Huey keeps no history.",
    )
    for line, sentence in enumerate(sentences, 2):
        yield f'<text y="{line * _LINE}">{sentence}</text>'
