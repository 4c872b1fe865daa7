"""What to crawl: a URL, a build folder or one HTML file, and where further start URLs come from."""

import logging
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from pathlib import Path

from crawler.api.source import Source, url_of, with_login_of
from crawler.engine.plan import Plan, Seeds
from crawler.errors import SitemapError, UsageError
from crawler.options.crawl import CrawlOptions
from crawler.rules.links import LinkResolver
from crawler.rules.scope import Scope, folder_of
from crawler.urls import normalize, without_password
lazy from crawler.api.read import read_blocks  # it needs aiohttp and lxml, which are slow to import
lazy from crawler.fetch.folder import FolderClient
lazy from crawler.options.read import ReadOptions

log = logging.getLogger("crawler")
_LIST_ENDINGS = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".xml", ".gz")


def plan_for(source: Source, options: CrawlOptions) -> tuple[Plan, CrawlOptions]:
    if source == "-":
        raise UsageError("expected a URL, a folder or a file, not standard input")
    # The last run's output may be a folder named after the site; only --public-url says that a folder is meant.
    url = url_of(source, prefer_local=bool(options.public_url))
    if url is None:
        return _plan_for_files(Path(source), options)
    start, options = LinkResolver(keep_params=options.keep_param).clean(url), with_login_of(source, options)
    return Plan(start, [published_urls(options)] if options.seed_sitemap else []), options


def published_urls(options: CrawlOptions) -> Seeds:
    """The URLs of the sitemap that the site publishes."""

    async def seeds(scope: Scope, is_seen: Callable[[str], bool]) -> AsyncIterator[list[str]]:
        def complain(problem: object) -> None:
            log.warning("--seed-sitemap: %s", problem)

        clean = LinkResolver(options.drop_param, options.drop_query, options.keep_param).clean
        reading = replace(ReadOptions.sharing(options), own=scope.own)
        try:
            async for block in read_blocks(scope.origin + "/", reading, complain):
                yield [clean(scope.own(url)) for entry in block if (url := _normal(entry.loc))]
        except SitemapError as error:
            complain(error)

    return seeds


def _normal(loc: str) -> str | None:
    try:
        return normalize(loc)
    except ValueError:
        log.warning("The published sitemap lists %r, which is not a URL.", without_password(loc))
        return None


def _plan_for_files(path: Path, options: CrawlOptions) -> tuple[Plan, CrawlOptions]:
    if path.is_file() and path.name.lower().endswith(_LIST_ENDINGS):
        raise UsageError(
            f"{path} is not a web page. `crawler build {path}` makes a sitemap of a list of URLs, "
            f"`crawler check {path} --live` requests each URL of a list or a sitemap, and --seed adds a start URL"
        )
    if not options.public_url:
        raise UsageError(f"{path} is on this disk: say where it will be served, with --public-url")
    if options.subdomains or options.host or options.any_scheme or options.seed_sitemap or options.cluster:
        raise UsageError("--subdomains, --host, --any-scheme, --seed-sitemap and --cluster need a URL, not a folder")
    folder = path if path.is_dir() else path.parent
    client = FolderClient(folder, folder_of(options.public_url))
    options = replace(options, client=client, public_url=None, concurrency=options.concurrency or 8)
    plan = Plan(client.address, folder=str(folder), has_file=client.has)
    if not path.is_dir():
        return replace(plan, first=client.spellings(client.root / path.name)[0]), options

    async def orphans(scope: Scope, is_seen: Callable[[str], bool]) -> AsyncIterator[list[str]]:
        yield [spellings[0] for spellings in client.pages(options.documents, is_seen, options.render)]

    first = next(client.pages(documents=False, scripts_run=options.render), None)
    if first is None:
        raise UsageError(f"{path} holds no HTML file")
    return replace(plan, later_seeds=[orphans], first=None if any(path.glob("index.htm*")) else first[0]), options
