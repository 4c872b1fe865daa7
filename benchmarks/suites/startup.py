"""What a run costs before it does any work."""

import time
from http.client import HTTPConnection

from servers import nginx, write_site
from tools import CRAWLER, command, library, python, spider, wget2
from workload import LIBRARY, Target, Tool, cost, workload

IMPORT = Tool("import-aiohttp", python("import aiohttp"))


def seconds_to_fetch(origin, paths):
    connection, start = HTTPConnection(origin.removeprefix("http://")), time.perf_counter()
    for path in paths:
        connection.request("GET", path)
        connection.getresponse().read()
    connection.close()
    return time.perf_counter() - start


@workload(
    "A site of 20 pages",
    Target(
        "Time, less the requests, over the import's",
        ["crawler", IMPORT.name],
        lambda ours, baseline: (ours.seconds - ours.notes["seconds for the bare requests"]) / baseline.seconds,
        most=1.5,
    ),
    LIBRARY,
)
def tiny_site(folder):
    paths = write_site(folder / "site", 20)
    with nginx(folder, folder / "site", paths) as site:
        ours = command(site)
        ours.notes = lambda: {"seconds for the bare requests": seconds_to_fetch(site.origin, ["/robots.txt", *paths])}
        yield [ours, library(site), IMPORT, spider(site), wget2(site)]


@workload("crawler --help", cost("crawler", 0.5, IMPORT.name))
def help_text(folder):
    yield [Tool("crawler", [CRAWLER, "--help"]), IMPORT, Tool("bare-python", python("pass"))]
