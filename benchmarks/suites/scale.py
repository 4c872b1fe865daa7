"""Large crawls, and what a state file or a report costs."""

from dataclasses import replace

from servers import docs, generated
from tools import WGET2, command, wget2_command
from workload import Target, Tool, cost, memory, workload

WORKERS = 2  # the memory targets are stated for two worker processes


@workload(
    "100,000 and 1,000,000 generated pages",
    memory(300, "crawler-1M"),
    Target("Rate at 1,000,000 over that at 100,000", ["crawler-1M", "crawler"], lambda a, b: a.rate / b.rate, 0.85),
)
def million(folder):
    with generated(pages=100_000) as small, generated(pages=1_000_000) as large:
        yield [command(small, processes=WORKERS), replace(command(large, "crawler-1M", processes=WORKERS), once=True)]


@workload("10,000,000 generated pages with --state", memory(1_000), on_request=True)
def ten_million(folder):
    with generated(pages=10_000_000) as site:
        yield [replace(command(site, state="state.db", processes=WORKERS), once=True)]


EXTRAS = (cost("crawler-state", 1.25), cost("crawler-report", 1.2))


def with_and_without_extras(site):
    state, report = command(site, "crawler-state", state="state.db"), command(site, "crawler-report", report="r.csv")
    return [command(site), state, report]


@workload("A first crawl of openjdk-17-doc with --state, and with a CSV --report", *EXTRAS)
def extras(folder):
    with docs(folder, "openjdk-17-doc") as site:
        yield with_and_without_extras(site)


@workload("A first crawl of 100,000 generated pages with --state, and with a CSV --report", *EXTRAS)
def extras_small_pages(folder):
    with generated(pages=100_000) as site:
        yield with_and_without_extras(site)


def saved_pages(folder):
    return sum(1 for _ in folder.rglob("*.html"))


@workload("A re-crawl of unchanged openjdk-17-doc", cost("crawler", 0.5, "crawler-first"))
def recrawl(folder):
    with docs(folder, "openjdk-17-doc") as site:
        first, mirror = command(site, "crawler-first", state="state.db"), wget2_command(site, "-q", "--timestamping")
        yield [
            replace(first, name="crawler", first=first.command),
            first,
            Tool("wget2", mirror, saved_pages, needs=[WGET2], first=mirror, statuses=(0, 8)),
        ]
