"""A workload's results as plain data for JSON, and that data as Markdown."""

from typing import Any

from workload import Result, Target, Workload

HEAD = "| Tool | Median s | Spread | Ratio | CPU s | Peak MB | Found | Found/s | Runs |\n|---" + "|--:" * 8 + "|"


def record(workload: Workload, results: dict[str, Result]) -> dict[str, Any]:
    good = {name: result for name, result in results.items() if not result.error}
    return {
        "name": workload.name,
        "suite": workload.suite,
        "title": workload.title,
        "tools": {name: _figures(result) for name, result in good.items()},
        "errors": {name: result.error for name, result in results.items() if result.error},
        "targets": [_judge(target, good) for target in workload.targets],
    }


def _figures(result: Result) -> dict[str, Any]:
    names = ("seconds", "spread", "cpu", "megabytes", "found", "notes", "notes_by_run")
    return {name: getattr(result, name) for name in names} | {"runs": [run._asdict() for run in result.runs]}


def _judge(target: Target, results: dict[str, Result]) -> dict[str, Any]:
    value = target.value(*map(results.get, target.tools)) if results.keys() >= set(target.tools) else None
    met = None if value is None else target.met_by(value)
    return {"text": target.text, "least": target.least, "most": target.most, "value": value, "met": met}


def markdown(workload: dict[str, Any]) -> str:
    tools = workload["tools"]
    lines = [f"### {workload['name']}: {workload['title']}", "", HEAD]
    lines += [_row(name, tool, next(iter(tools.values()))["seconds"]) for name, tool in tools.items()]
    lines.append("")
    for name, tool in tools.items():
        lines += [f"- {name}: {note} {value:.4g}" for note, value in tool["notes"].items()]
    lines += [f"- **{name} failed**: {error}" for name, error in workload["errors"].items()]
    return "\n".join([*lines, *map(_verdict, workload["targets"]), ""])


def _row(name: str, tool: dict[str, Any], base: float) -> str:
    seconds, found, runs = tool["seconds"], tool["found"], len(tool["runs"])
    cells = [name, f"{seconds:.3f}", f"{tool['spread']:.0%}" * (runs > 1), f"{seconds / base:.2f}"]
    cells += [f"{tool['cpu']:.2f}", f"{tool['megabytes']:.0f}"]
    cells += ["", ""] if found is None else [f"{found:,}", f"{found / seconds:,.0f}"]
    return f"| {' | '.join(cells)} | {runs} |"


def _verdict(target: dict[str, Any]) -> str:
    bounds = " and ".join(f"at {side} {target[side]:g}" for side in ("least", "most") if target[side] is not None)
    if target["value"] is None:
        return f"- {target['text']}, {bounds}: not measured"
    return f"- {target['text']}, {bounds}: {target['value']:.2f}, {'met' if target['met'] else '**not met**'}"
