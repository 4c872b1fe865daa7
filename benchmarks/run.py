"""Times crawler beside its peers. Prints Markdown and writes JSON; exits 1 if a tool fails or is wrong."""

import json
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from fnmatch import fnmatch
from importlib import import_module, metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from install import HERE, WORK, need, versions
from measure import Run, measure
from report import markdown, record
from tools import baseline, version_in
from workload import WORKLOADS, Result, Tool, Workload, Wrong

import crawler

LIBRARIES = ("aiohttp", "uvloop", "selectolax", "lxml")


def _run(command: Sequence[str], tool: Tool, folder: Path) -> Run:
    run = measure(command, folder, tool.env)
    if run.status not in tool.statuses:
        said = (folder / "stderr").read_text(errors="replace").strip().splitlines()
        raise Wrong(f"exit status {run.status}: {' '.join(said[-3:])}")
    return run


def take_turn(tool: Tool, result: Result, scratch: Path) -> None:
    with TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        if tool.first:
            _run(tool.first, tool, folder)
        if tool.prepare:
            tool.prepare()
        result.runs.append(_run(tool.command, tool, folder))
        result.notes_by_run.append(tool.notes() if tool.notes else {})
        result.found = tool.found(folder) if tool.found else None


def run_workload(workload: Workload, options: Namespace) -> dict[str, Result]:
    with TemporaryDirectory(dir=WORK) as name, workload.setup(Path(name)) as offered:
        tools = [tool for tool in offered if _wanted(tool, options.tools)]
        tools += baseline(offered, options.baseline) if options.baseline else []
        need(*(package for tool in tools for package in tool.needs))
        results = {tool.name: Result() for tool in tools}
        for lap in range(options.runs + 1):  # lap 0 warms the caches and is not counted
            for tool in tools:
                if results[tool.name].error or (tool.once and lap != 1) or not (lap or tool.warm_up):
                    continue
                print(f"{workload.name}: {tool.name}, {f'run {lap}' if lap else 'warm-up'}", file=sys.stderr)
                try:
                    take_turn(tool, results[tool.name] if lap else Result(), Path(name))
                except Wrong as fault:
                    results[tool.name].error = str(fault)
        return results


def _wanted(tool: Tool, patterns: list[str] | None) -> bool:
    return any(fnmatch(tool.name, pattern) for pattern in patterns) if patterns else not tool.on_request


def _machine() -> dict[str, Any]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    return {"cpu": model[1] if model else platform.machine(), "cores": cores, "system": platform.platform()}


def _python(typed: str) -> str:
    """Absolute, since tools run in folders of their own. A link is kept, as it marks a virtual environment."""
    found = shutil.which(typed)
    if not found or not version_in(python := str(Path(found).absolute())):
        raise ArgumentTypeError(f"{typed} is not a Python with crawler installed")
    return python


def _parse_arguments() -> tuple[Namespace, list[Workload]]:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SUITE|WORKLOAD", help="default: all but those run on request")
    parser.add_argument("--runs", type=int, metavar="N", help="timed runs of each tool (default: 5)")
    parser.add_argument("--tools", nargs="+", metavar="GLOB", help="only these tools, slow ones included")
    parser.add_argument("--baseline", type=_python, metavar="PYTHON", help="also time the crawler that this one has")
    parser.add_argument("--smoke", action="store_true", help="a quick check of the harness that installs nothing")
    parser.add_argument("--json", type=Path, default=WORK / "results.json", metavar="FILE", help="where results go")
    parser.add_argument("--list", action="store_true", help="print the suites and workloads")
    options = parser.parse_args()
    if options.runs is None:
        options.runs = 1 if options.smoke else 5
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    names = {"smoke"} if options.smoke else set(options.names)
    if unknown := names - {name for each in WORKLOADS for name in (each.name, each.suite)}:
        parser.error(f"no suite or workload is named {min(unknown)!r}; see --list")
    usual = [each for each in WORKLOADS if not each.on_request and (not names or each.suite in names)]
    return options, [each for each in WORKLOADS if each.name in names or each in usual]


def main() -> int:
    for suite in sorted(HERE.glob("suites/*.py")):
        import_module(f"suites.{suite.stem}")
    options, chosen = _parse_arguments()
    if options.list:
        for each in WORKLOADS:
            print(f"{each.suite:10}{each.name:20}{each.title}{' (only when named)' * each.on_request}")
        return 0
    WORK.mkdir(exist_ok=True)
    # Containers often set these two; users seldom do. An editable install would compile our source in every run.
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
        os.environ.pop(name, None)
    options.json.parent.mkdir(parents=True, exist_ok=True)
    versions.update(python=platform.python_version(), crawler=crawler.__version__)
    versions.update({name: metadata.version(name) for name in LIBRARIES})
    if options.baseline:
        versions["baseline"] = version_in(options.baseline)
    records: list[dict[str, Any]] = []
    for workload in chosen:
        records.append(record(workload, run_workload(workload, options)))
        print(markdown(records[-1]), flush=True)
        options.json.write_text(
            json.dumps({"machine": _machine(), "versions": versions, "workloads": records}, indent=1)
        )
    print("{cores} cores of {cpu}, {system}.".format(**_machine()))
    print(", ".join(f"{name} {version}" for name, version in versions.items()) + ".")
    return int(any(each["errors"] for each in records))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Error: {error}")
