"""The main job on real documentation sites and on generated ones."""

from servers import docs, generated
from tools import crawlers
from workload import DOC_SITE, LIBRARY, SMALL_PAGES, Target, cost, speed, workload

CONNECTIONS, LATENCY = 256, 50
NO_SLOWER = cost("crawler", 1.05, base="baseline")


@workload("Debian's openjdk-17-doc API from nginx", NO_SLOWER, *DOC_SITE, speed("scrapy", 20))
def openjdk(folder):
    with docs(folder, "openjdk-17-doc") as site:
        yield crawlers(site, with_scrapy=True)


@workload("Debian's rust-doc from nginx", NO_SLOWER, *DOC_SITE, speed("scrapy", 20))
def rust(folder):
    with docs(folder, "rust-doc") as site:
        yield crawlers(site, with_scrapy=True)


# No target against spider: it finds one page on an XHTML site.
@workload("Debian's postgresql-doc-15 from nginx", NO_SLOWER, LIBRARY)
def postgresql(folder):
    with docs(folder, "postgresql-doc-15") as site:
        yield crawlers(site)


@workload("30,000 generated pages of 3 kB", NO_SLOWER, *SMALL_PAGES)
def small_pages(folder):
    with generated(pages=30_000, page_size=3_000) as site:
        yield crawlers(site)


def share_of_ceiling(ours):
    return ours.rate / (CONNECTIONS * 1000 / LATENCY)


@workload(
    f"40,000 generated pages at {LATENCY} ms, {CONNECTIONS} connections",
    NO_SLOWER,
    Target("Share of connections / latency", ["crawler"], share_of_ceiling, least=0.9),
    Target("Aim: share of connections / latency", ["crawler"], share_of_ceiling, least=0.95),
    LIBRARY,
)
def latency(folder):
    with generated(pages=40_000, latency=LATENCY) as site:
        tools = crawlers(site, CONNECTIONS)
        for tool in tools:
            tool.once |= tool.name == "spider"  # its concurrency cannot be set, so it takes many times as long
        yield tools
