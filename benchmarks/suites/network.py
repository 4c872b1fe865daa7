"""Default options over a network: uneven delays, a cache, a limited backend, and many addresses for one page."""

from dataclasses import replace

from servers import backend_figures, generated, shop
from tools import command, spider
from workload import Target, speed, workload

from crawler.generated.backend import mean_seconds
from crawler.generated.shop import Shop

WAIT, REQUESTS = "mean wait, ms", "requests for each page"
PRODUCTS = 2_000
SHOP_DELAYS = {"latency": 10, "backend": 30}
SHOP_PAGES = len(Shop(PRODUCTS).paths())  # a night changes this by a thousandth


def observed(tool, site, pages):
    """The tool, with what the server saw of each of its runs."""

    def prepare():
        if tool.prepare:
            tool.prepare()
        backend_figures(site)

    def notes():
        figures = backend_figures(site)
        return {WAIT: 1000 * figures["mean_wait"], REQUESTS: figures["requests"] / pages}

    return replace(tool, prepare=prepare, notes=notes, warm_up=False)


def beside_spider(pages, **delays):
    with generated(pages=pages, **delays) as site:
        yield [observed(tool, site, pages) for tool in (command(site), spider(site))]


def over_spider(must, aim):
    return speed("spider", must), speed("spider", aim, aim=True)


def short_wait(backend):
    def share(ours):
        return ours.notes[WAIT] / 1000 / mean_seconds(backend)

    return Target("Mean wait for the backend over its service time", ["crawler"], share, most=0.5)


@workload("A large host: 6,000 pages of about 100 ms, 30 ms away", *over_spider(1.6, 1.9))
def large_host(folder):
    yield from beside_spider(6_000, latency=30, backend=100)


@workload("Behind a CDN: 6,000 pages, 70% cached, the rest about 250 ms", *over_spider(1.6, 1.9))
def cdn(folder):
    yield from beside_spider(6_000, latency=15, backend=250, cached=70)


@workload("16 backend workers: 3,000 pages of about 100 ms", *over_spider(0.85, 0.95), short_wait(100))
def sixteen_workers(folder):
    yield from beside_spider(3_000, latency=30, backend=100, workers=16)


@workload("4 backend workers: 1,400 pages of about 60 ms", *over_spider(0.85, 0.95), short_wait(60))
def four_workers(folder):
    yield from beside_spider(1_400, latency=30, backend=60, workers=4)


@workload(f"A shop of {PRODUCTS:,} products with sort, colour, cart and sign-in links", *over_spider(5, 10))
def parameter_links(folder):
    with shop(PRODUCTS, **SHOP_DELAYS) as (site, _):
        yield [observed(tool, site, SHOP_PAGES) for tool in (command(site), spider(site))]


@workload(
    "The next night on that shop, with --revisit 10 and no validators",
    Target("Requests for each listed page", ["crawler"], lambda ours: ours.notes[REQUESTS], most=0.2),
    Target("Aim: requests for each listed page", ["crawler"], lambda ours: ours.notes[REQUESTS], most=0.16),
)
def next_night(folder):
    with shop(PRODUCTS, **SHOP_DELAYS) as (site, pass_night):
        crawl = command(site, state="state.db", revisit=10)
        yield [observed(replace(crawl, first=crawl.command, prepare=pass_night, has_baseline=False), site, SHOP_PAGES)]
