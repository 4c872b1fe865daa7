"""The other commands, large and small, each beside its library call."""

import gzip
from contextlib import contextmanager
from itertools import islice

from install import PEER_PYTHON, Package
from servers import Served, doc_paths, docs, exactly, nginx
from tools import CRAWLER, PEERS, checked, node, printed_urls, python
from workload import LIBRARY, Tool, Wrong, cost, memory, speed, workload

from crawler.generated.site import Site

LARGE, SMALL, PER_SHARD = 1_000_000, 1_000, 50_000
SECTIONS = 20
XML = """<?xml version="1.0" encoding="UTF-8"?>
<{0} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"{2}>
{1}</{0}>
"""
NAMESPACES = ' xmlns:image="http://www.google.com/schemas/sitemap-image/1.1" xmlns:xhtml="http://www.w3.org/1999/xhtml"'
ENTRY = "<url><loc>{}</loc><lastmod>2024-05-17</lastmod>{}</url>\n"


def ours(arguments, code, found=None, statuses=(0,)):
    return [
        Tool("crawler", [CRAWLER, *map(str, arguments)], found, statuses=statuses),
        Tool("library", python(f"import sys, crawler; {code}"), found),
    ]


def paths(start, stop):
    return map(Site(stop, 0, 2).path, range(start, stop))


def extensions(url):
    """An image and two language versions, as a shop's entries have."""
    image = f"<image:image><image:loc>{url}.jpg</image:loc></image:image>"
    versions = {"en": url, "de": f"{url}?lang=de"}.items()
    return image + "".join(f'<xhtml:link rel="alternate" hreflang="{code}" href="{href}"/>' for code, href in versions)


def write_sitemap(root, origin, listed, extended=False):
    """Written here, so that the input of the readers does not depend on our writer."""
    root.mkdir(exist_ok=True)
    shards = []
    while batch := list(islice(listed, PER_SHARD)):
        locs = [origin + path for path in batch]
        urls = "".join(ENTRY.format(loc, extensions(loc) if extended else "") for loc in locs)
        name = f"sitemap-{len(shards) + 1}.xml.gz"
        (root / name).write_bytes(gzip.compress(XML.format("urlset", urls, NAMESPACES if extended else "").encode(), 6))
        shards.append(f"<sitemap><loc>{origin}/{name}</loc></sitemap>\n")
    (root / "sitemap.xml").write_text(XML.format("sitemapindex", "".join(shards), ""))
    return str(root / "sitemap.xml")


@contextmanager
def published(folder, count, extended=False):
    with nginx(folder, folder / "site", paths(0, count)) as site:
        yield site, write_sitemap(folder / "site", site.origin, paths(0, count), extended)


def reading(folder, count, extended=False):
    with published(folder, count, extended) as (site, _):
        url, found = site.url + "sitemap.xml", checked(site, printed_urls)
        code = f"sys.stdout.writelines(entry.loc + '\\n' for entry in crawler.read({url!r}))"
        peer = [str(PEER_PYTHON), str(PEERS / "usp_read.py"), url]
        usp = Tool("usp", peer, found, needs=[Package("pip", "ultimate-sitemap-parser")], once=count == LARGE)
        yield [*ours(["read", url], code, found), usp]


def building(folder, count):
    with nginx(folder, folder, paths(0, count)) as site:
        listing = folder / "urls.txt"
        listing.write_text("".join(f"{site.origin}{path}\n" for path in paths(0, count)))
        found, package = checked(site), Package("npm", "sitemap")
        yield [
            *ours(["build", listing, "-o", "out"], f"crawler.build({str(listing)!r}, 'out')", found),
            node("npm-sitemap", "sitemap_build.js", [listing, site.url], package, found=found, once=count == LARGE),
            node("npm-sitemap-tuned", "sitemap_build.js", [listing, site.url, "gzip-after"], package, found=found),
        ]


def checking(folder, count):
    with published(folder, count) as (_, index):
        yield ours(["check", index], f"sys.exit(any(crawler.check({index!r})))")


def diffing(folder, count):
    moved = count // 100

    def found(run):
        if (lines := sum(1 for _ in printed_urls(run))) != 2 * moved:
            raise Wrong(f"{lines:,} differences instead of {2 * moved:,}")
        return count

    with published(folder, count) as (site, old):
        new = write_sitemap(folder / "new", site.origin, paths(moved, count + moved))
        code = f"print(*crawler.diff({old!r}, {new!r}), sep='\\n')"
        yield ours(["diff", old, new], code, found, statuses=(1,))


@workload("Read 1,000,000 URLs in 20 gzipped shards from nginx", speed("usp", 5), memory(100), LIBRARY)
def read(folder):
    yield from reading(folder, LARGE)


@workload("Read 1,000,000 URLs, each with an image and two language versions", memory(100), LIBRARY)
def read_extensions(folder):
    yield from reading(folder, LARGE, extended=True)


@workload(f"Build 1,000,000 URLs into one section, and into {SECTIONS}", cost("crawler-sections", 1.15))
def build_sections(folder):
    def spread():
        return (f"/part{number % SECTIONS}{path}" for number, path in enumerate(paths(0, LARGE)))

    origin, listing = "http://127.0.0.1", folder / "urls.txt"
    listing.write_text("".join(f"{origin}{path}\n" for path in spread()))
    found = checked(Served(origin, exactly(origin, spread())))
    build = [CRAWLER, "build", str(listing), "-o", "out"]
    sections = [f"--section=part{number}=/part{number}/*" for number in range(SECTIONS)]
    yield [Tool("crawler", build, found), Tool("crawler-sections", [*build, *sections], found)]


@workload(
    "Build a sitemap from a list of 1,000,000 URLs",
    speed("npm-sitemap", 5),
    speed("npm-sitemap-tuned", 5),
    memory(200),
    LIBRARY,
)
def build(folder):
    yield from building(folder, LARGE)


@workload("Check a valid sitemap of 1,000,000 URLs on disk", LIBRARY)
def check(folder):
    yield from checking(folder, LARGE)


@workload("Diff two sitemaps of 1,000,000 URLs on disk, 1% added and 1% removed", LIBRARY)
def diff(folder):
    yield from diffing(folder, LARGE)


@workload("Read 1,000 URLs from nginx", LIBRARY)
def read_small(folder):
    yield from reading(folder, SMALL)


@workload("Build a sitemap from a list of 1,000 URLs", LIBRARY)
def build_small(folder):
    yield from building(folder, SMALL)


@workload("Check a valid sitemap of 1,000 URLs on disk", LIBRARY)
def check_small(folder):
    yield from checking(folder, SMALL)


@workload("Diff two sitemaps of 1,000 URLs on disk", LIBRARY)
def diff_small(folder):
    yield from diffing(folder, SMALL)


@workload("The links of all of postgresql-doc-15", LIBRARY)
def links(folder):
    with docs(folder, "postgresql-doc-15") as site:
        code = f"print(*crawler.links({site.url!r}, depth=None), sep='\\n')"
        yield ours(["links", site.url, "--site"], code, lambda run: sum(1 for _ in printed_urls(run)))


@workload("Audit openjdk-17-doc against a sitemap that is right", LIBRARY)
def audit(folder):
    maps = folder / "maps"
    with docs(folder, "openjdk-17-doc", settings=f'location /sitemap {{ root "{maps}"; }}') as site:
        write_sitemap(maps, site.origin, iter(doc_paths("openjdk-17-doc")))
        yield ours(["audit", site.url], f"crawler.audit({site.url!r})")
