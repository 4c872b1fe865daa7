"""How each crawler is started, and how its result is counted."""

import gzip
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.sax.saxutils import unescape

from install import HERE, NODE_MODULES, PEER_PYTHON, Package
from measure import measure
from servers import Served
from workload import Tool, Wrong

from crawler.options.base import flag_of

CRAWLER = str(Path(sys.executable).with_name("crawler"))
PEERS = HERE / "peers"
# The Linux build is a package of its own, and must have the same version.
SPIDER = [Package("npm", f"@spider-rs/spider-rs{build}", "0.0.157") for build in ("", "-linux-x64-gnu")]
WGET2 = Package("apt", "wget2")
WGET2_THREADS = 2 * (os.cpu_count() or 1)  # on loopback, more only contend for its locks


def python(code: str) -> list[str]:
    return [sys.executable, "-c", code]


def node(name: str, script: str, arguments: Sequence[Any], *packages: Package, **how: Any) -> Tool:
    env = {"NODE_PATH": str(NODE_MODULES), **how.pop("env", {})}
    return Tool(name, ["node", str(PEERS / script), *map(str, arguments)], needs=packages, env=env, **how)


def written_urls(folder: Path) -> Iterator[str]:
    """The URLs in the shards under `out`, read without crawler's own reader."""
    for shard in folder.glob("out/sitemap-*.xml.gz"):
        yield from map(unescape, re.findall(r"<loc>([^<]*)</loc>", gzip.decompress(shard.read_bytes()).decode()))


def printed_urls(folder: Path) -> Iterator[str]:
    with (folder / "stdout").open() as lines:
        yield from map(str.strip, lines)


def printed_count(folder: Path) -> int:
    if not (text := (folder / "stdout").read_text().strip()).isdecimal():
        raise Wrong(f"printed {text[:80]!r}, not a count")
    return int(text)


def checked(site: Served, urls: Any = written_urls) -> Any:
    def found(folder: Path) -> int:
        if fault := site.mismatch(urls(folder)):
            raise Wrong(f"wrong URL set: {fault}")
        return sum(1 for _ in urls(folder))

    return found


def command(site: Served, name: str = "crawler", **options: Any) -> Tool:
    flags = [flag_of(key) + f"={value}" * (value is not True) for key, value in _with_ca(site, options).items()]
    return Tool(name, [CRAWLER, "crawl", site.url, "-o", "out", *flags], checked(site))


def version_in(python: str) -> str:
    """The version of crawler that another Python has; empty if it has none."""
    code = "import crawler; print(crawler.__version__)"
    return subprocess.run([python, "-P", "-c", code], capture_output=True, text=True, check=False).stdout.strip()


def baseline(tools: Sequence[Tool], python: str) -> list[Tool]:
    """The workload's crawl, if it has one, by the crawler of another Python. Its URLs are counted, not judged."""

    def moved(command: Sequence[str]) -> list[str]:
        return [python, "-m", "crawler", *command[1:]] if command else []

    def count(folder: Path) -> int:
        return sum(1 for _ in written_urls(folder))

    crawls = [tool for tool in tools if tool.name == "crawler" and tool.command[:2] == [CRAWLER, "crawl"]]
    return [
        replace(tool, name="baseline", command=moved(tool.command), first=moved(tool.first), found=count)
        for tool in crawls
        if tool.has_baseline
    ]


def library(site: Served, **options: Any) -> Tool:
    code = f"import crawler; crawler.crawl({site.url!r}, 'out', **{_with_ca(site, options)!r})"
    return Tool("library", python(code), checked(site))


def _with_ca(site: Served, options: dict[str, Any]) -> dict[str, Any]:
    return {**options, "ca_file": str(site.ca_file)} if site.ca_file else options


def spider(site: Served) -> Tool:
    env = {"SSL_CERT_FILE": str(site.ca_file)} if site.ca_file else {}
    return node("spider", "spider.js", [site.url], *SPIDER, found=printed_count, env=env)


def wget2_command(site: Served, *flags: str, threads: int = WGET2_THREADS) -> list[str]:
    recursive = ["-r", "-l", "1000", "--follow-tags=a/href", f"--max-threads={threads}"]
    trust = [f"--ca-certificate={site.ca_file}"] if site.ca_file else []
    return ["wget2", "--no-config", "--no-ocsp", "--no-hsts", "--no-hpkp", *recursive, *trust, *flags, site.url]


def wget2(site: Served, threads: int = WGET2_THREADS) -> Tool:
    @cache
    def count() -> int:
        # It gives a count only with its long log, which would slow the timed runs.
        with TemporaryDirectory() as name:
            measure(wget2_command(site, "--delete-after", threads=threads), Path(name), {"LC_ALL": "C"})
            total = re.search(rb"\nDownloaded: (\d+) files", Path(name, "stdout").read_bytes())
            return int(total[1]) if total else 0

    quiet = wget2_command(site, "--delete-after", "-q", threads=threads)
    return Tool("wget2", quiet, lambda _: count(), needs=[WGET2], statuses=(0, 8))  # 8: a broken link


def slow_peers(site: Served, concurrency: int, with_scrapy: bool) -> list[Tool]:
    scrapy = [str(PEER_PYTHON), str(PEERS / "scrapy_crawl.py"), site.url, str(concurrency)]
    return [
        Tool("scrapy", scrapy, printed_count, needs=[Package("pip", "scrapy")], once=True, on_request=not with_scrapy),
        node(
            "sitemap-generator", "sitemap_generator.js", [site.url, concurrency], Package("npm", "sitemap-generator"),
            found=printed_count, once=True, on_request=True,
        ),
    ]  # fmt: skip


def crawlers(site: Served, concurrency: int | None = None, with_scrapy: bool = False) -> list[Tool]:
    """Our command and library, and every peer. All that can be told a `concurrency` get the same."""
    options = {"concurrency": concurrency} if concurrency else {}
    fast_peers = [spider(site), wget2(site, concurrency or WGET2_THREADS)]
    ours = [command(site, **options), library(site, **options)]
    return [*ours, *fast_peers, *slow_peers(site, concurrency or 32, with_scrapy)]
