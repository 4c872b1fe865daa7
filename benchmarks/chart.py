"""Draws run.py's results as an SVG bar chart: `python benchmarks/chart.py RESULTS.json [NAME ...] > chart.svg`."""

import json
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

WIDTH, LEFT, LONGEST, ROW, GAP = 760, 130, 300, 22, 22
CUT_AT = 8  # times our own time: a longer bar is broken off, or the others would be slivers
WAIT, REQUESTS = "mean wait, ms", "requests for each page"  # notes of the network suite
# Mid tones, so that the chart also reads where the page's theme is not the system's.
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #6e7781 }
.title, text.ours { font-weight: 600 }
rect { fill: #98a1ab } rect.ours { fill: #2f81f7 }
@media (prefers-color-scheme: dark) { text { fill: #8b949e } rect { fill: #6e7781 } }
"""


def _load_on_server(notes: dict[str, float]) -> str:
    """Words for a bar's label, where requests queued or their number is not that of the pages."""
    wait, requests = notes.get(WAIT, 0), notes.get(REQUESTS, 1)
    queue = f", queue {wait:.0f} ms" if wait >= 1 else ""
    return queue + (f", {requests:.2g} requests a page" if abs(requests - 1) > 0.05 else "")


def panel(workload: dict[str, Any], top: int) -> Iterator[str]:
    tools = workload["tools"]
    first = next(iter(tools.values()))
    scale = max(tool["seconds"] for tool in tools.values() if tool["seconds"] <= CUT_AT * first["seconds"])
    yield f'<text class="title" x="8" y="{top + 14}">{escape(workload["title"])}</text>'
    for row, (name, tool) in enumerate(tools.items(), 1):
        y, seconds = top + row * ROW, tool["seconds"]
        kind = "ours" if name.startswith(("crawler", "library")) else "peer"
        label = f"{seconds:.2f} s" + f" ({seconds / first['seconds']:.2f}&#215;)" * (tool is not first)
        if tool["found"] is not None and tool["found"] < 0.9 * (first["found"] or 0):
            label += f", found only {tool['found']:,}"
        label += _load_on_server(tool["notes"])
        end = LEFT + max(2, LONGEST * seconds / scale) if seconds <= scale else LEFT + LONGEST + 40
        pieces = [(LEFT, end)] if seconds <= scale else [(LEFT, end - 24), (end - 20, end - 12), (end - 8, end)]
        yield f'<text class="{kind}" x="{LEFT - 8}" y="{y + 13}" text-anchor="end">{escape(name)}</text>'
        for start, stop in pieces:
            yield f'<rect class="{kind}" x="{start:.0f}" y="{y + 1}" width="{stop - start:.0f}" height="16" rx="2"/>'
        yield f'<text class="{kind}" x="{end + 8:.0f}" y="{y + 13}">{label}</text>'


def chart(workloads: list[dict[str, Any]]) -> str:
    parts, top = [], 8
    for workload in workloads:
        parts += panel(workload, top)
        top += ROW * (len(workload["tools"]) + 1) + GAP
    caption = "Median seconds for the whole process; shorter is better. Each group has its own scale."
    size = f'width="{WIDTH}" height="{top + 16}" viewBox="0 0 {WIDTH} {top + 16}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img"><title>{caption}</title><style>{STYLE}</style>'
    return "\n".join([head, *parts, f'<text x="8" y="{top + 6}">{caption}</text>', "</svg>"])


def _expand(name: str, known: dict[str, Any], suites: set[str]) -> list[str]:
    is_suite = name in suites and name not in known
    return [each["name"] for each in known.values() if each["suite"] == name] if is_suite else [name]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("names", nargs="*", metavar="SUITE|WORKLOAD", help="default: all in the file")
    options = parser.parse_args()
    try:
        known = {each["name"]: each for each in json.loads(options.results.read_bytes())["workloads"] if each["tools"]}
        suites = {each["suite"] for each in known.values()}
        names = [name for wanted in options.names or known for name in _expand(wanted, known, suites)]
        print(chart([known[name] for name in names]))
    except KeyError as error:
        sys.exit(f"Error: {options.results} has no {error}")
    except (OSError, ValueError) as error:
        sys.exit(f"Error: cannot read {options.results}: {error}")


if __name__ == "__main__":
    main()
