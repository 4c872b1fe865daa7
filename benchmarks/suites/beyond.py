"""--render and --cluster. The application and the cluster are those of the tests, so these need the test extra."""

import os
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from install import HERE, Package
from servers import Served, exactly, generated
from tools import checked, command, python
from workload import Tool, workload

sys.path.append(str(HERE.parent / "tests" / "support"))
BROWSERS = {"crawler": "chromium-headless-shell", "crawler-chromium": "chromium"}

# Leaves imports out: they are no part of the cost of a URL.
TIMED_CRAWL = """
import pathlib, time, crawler, crawler.api.crawl
options = {options!r}
if "cluster" in options:
    import crawler.pools.cluster
before = time.process_time()
crawler.crawl({url!r}, "out", **options)
pathlib.Path({file!r}).write_text(str(time.process_time() - before))
"""


@contextmanager
def dask(folder, workers):
    from clusters import Cluster

    with Cluster(folder) as cluster:
        cluster.add_workers(workers)
        yield cluster


def meter(cluster):
    """Gives the CPU seconds of the scheduler and of the workers, each time since the last."""

    def totals():
        while any(process.children() for process in cluster.processes):  # a child's time is booked when it ends
            time.sleep(0.05)
        scheduler, *workers = (sum(process.cpu_times()[:4]) for process in cluster.processes)
        return scheduler, sum(workers)

    last = totals()

    def read():
        nonlocal last
        before, last = last, totals()
        return last[0] - before[0], last[1] - before[1]

    return read


def on_cluster(site, cluster, **options):
    read = meter(cluster)
    tool = command(site, "crawler-cluster", cluster=cluster.address, **options)
    return replace(tool, notes=lambda: dict(zip(["scheduler CPU s", "workers' CPU s"], read(), strict=True)))


@workload("300 routes of a React application, each with a request for its data")
def rendered(folder):
    from loopback import Site
    from rendering import app_site

    pages, paths = app_site(products=300)
    with ExitStack() as stack, dask(folder, 1) as cluster:
        stack.callback((server := Site(pages)).stop)
        site = Served(server.origin, exactly(server.origin, paths))
        local = [
            replace(command(site, name, render=True, concurrency=8, browser=program), needs=[Package("apt", program)])
            for name, program in BROWSERS.items()
        ]
        yield [*local, on_cluster(site, cluster, render=True, concurrency=8)]


@workload("30,000 generated pages on two local processes, and on two Dask workers")
def cluster(folder):
    with generated(pages=30_000) as site, dask(folder, 2) as cluster:
        yield [command(site, processes=2, concurrency=32), on_cluster(site, cluster, concurrency=32)]


def ceilings(folder, site, pages, cluster, concurrency):
    """The coordinator and the scheduler each use one core, so the busier one's CPU for a URL sets the ceiling."""
    file, read = folder / "coordinator-cpu", meter(cluster)

    def tool(name, **options):
        def notes():
            own, (scheduler, _) = float(file.read_text()), read()
            figures = {"coordinator": own, "scheduler": scheduler} if "cluster" in options else {"coordinator": own}
            costs = {f"{who} µs/URL": seconds / pages * 1e6 for who, seconds in figures.items()}
            return costs | {"ceiling, thousand URLs/s": pages / max(figures.values()) / 1000}

        code = TIMED_CRAWL.format(options=options | {"concurrency": concurrency}, url=site.url, file=os.fspath(file))
        return Tool(name, python(code), checked(site), notes)

    return [tool("crawler", processes=2), tool("crawler-cluster", cluster=cluster.address)]


@workload("The coordinator's ceiling on 100,000 quick pages, which travel in batches")
def ceiling(folder):
    with generated(pages=100_000) as site, dask(folder, 2) as cluster:
        yield ceilings(folder, site, 100_000, cluster, concurrency=16)


@workload("The coordinator's ceiling on 2,000 pages of 250 ms, which travel one at a time")
def ceiling_slow(folder):
    with generated(pages=2_000, latency=250) as site, dask(folder, 2) as cluster:
        yield ceilings(folder, site, 2_000, cluster, concurrency=64)
