"""What a suite is made of: workloads, the tools that take turns at each, and the targets."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from install import Package
from measure import Run


class Wrong(Exception):
    """A tool failed or gave a wrong result, so its time means nothing."""


@dataclass
class Tool:
    """One command. Each run starts in an empty folder, and leaves its output in `stdout` and `stderr` there."""

    name: str
    command: Sequence[str]
    found: Callable[[Path], int] | None = None
    """Counts the pages or URLs in the run's folder, after the clock has stopped. Raises Wrong."""
    notes: Callable[[], dict[str, float]] | None = None
    """Further figures of the run that has just ended."""
    needs: Sequence[Package] = ()
    first: Sequence[str] = ()
    """A command to run in the folder before the clock starts."""
    prepare: Callable[[], object] | None = None
    """Called after `first`, just before the clock starts."""
    statuses: Sequence[int] = (0,)
    env: dict[str, str] = field(default_factory=dict)
    once: bool = False
    """Too slow for a warm-up and repeats."""
    warm_up: bool = True
    """False where the time is spent waiting, so that no cache could change it."""
    has_baseline: bool = True
    """False if an older crawler could not run it, or would upset its `notes`."""
    on_request: bool = False
    """Runs only when --tools selects it."""


@dataclass
class Result:
    """One tool's timed runs of one workload. The figures are medians."""

    runs: list[Run] = field(default_factory=list)
    found: int | None = None
    notes_by_run: list[dict[str, float]] = field(default_factory=list)
    error: str | None = None

    @property
    def notes(self) -> dict[str, float]:
        return {name: median(notes[name] for notes in self.notes_by_run) for name in self.notes_by_run[0]}

    @property
    def seconds(self) -> float:
        return median(run.seconds for run in self.runs)

    @property
    def spread(self) -> float:
        return (max(run.seconds for run in self.runs) - min(run.seconds for run in self.runs)) / self.seconds

    @property
    def cpu(self) -> float:
        return median(run.cpu for run in self.runs)

    @property
    def megabytes(self) -> float:
        return median(run.memory for run in self.runs) / 1e6

    @property
    def rate(self) -> float:
        return (self.found or 0) / self.seconds


@dataclass
class Target:
    """`value` takes the results of the named `tools`, in their order."""

    text: str
    tools: Sequence[str]
    value: Callable[..., float]
    least: float | None = None
    most: float | None = None

    def met_by(self, value: float) -> bool:
        return (self.least is None or value >= self.least) and (self.most is None or value <= self.most)


def speed(peer: str, least: float, aim: bool = False) -> Target:
    text = f"{'Aim: speed' if aim else 'Speed'} over {peer}'s"
    return Target(text, ["crawler", peer], lambda ours, theirs: theirs.seconds / ours.seconds, least=least)


def cost(tool: str, most: float, base: str = "crawler") -> Target:
    return Target(f"Time of {tool} over {base}'s", [tool, base], lambda a, b: a.seconds / b.seconds, most=most)


def memory(most: float, tool: str = "crawler") -> Target:
    return Target(f"Peak MB of {tool}", [tool], lambda result: result.megabytes, most=most)


def _memory_over_spiders(ours: Result, spider: Result) -> float:
    return ours.megabytes / spider.megabytes


LIBRARY = cost("library", 1.1)
SMALL_PAGES = (speed("spider", 1.5), speed("spider", 2, aim=True), LIBRARY)
DOC_SITE = (
    speed("spider", 2),
    speed("spider", 3, aim=True),
    Target("Peak memory over spider's", ["crawler", "spider"], _memory_over_spiders, most=1),
    Target("Aim: peak memory over spider's", ["crawler", "spider"], _memory_over_spiders, most=0.5),
    LIBRARY,
)

Setup = Callable[[Path], Iterator[list[Tool]]]


@dataclass
class Workload:
    """`setup` starts the servers and gives the tools."""

    name: str
    suite: str
    title: str
    setup: Callable[[Path], AbstractContextManager[list[Tool]]]
    targets: Sequence[Target]
    on_request: bool


WORKLOADS: list[Workload] = []


def workload(title: str, *targets: Target, on_request: bool = False) -> Callable[[Setup], Setup]:
    """Registers a generator that is given an empty folder, starts its servers and yields the tools.

    The function names the workload and its module the suite. Ratios are to the first tool.
    """

    def register(setup: Setup) -> Setup:
        name, suite = setup.__name__.replace("_", "-"), setup.__module__.rpartition(".")[2]
        WORKLOADS.append(Workload(name, suite, title, contextmanager(setup), targets, on_request))
        return setup

    return register
