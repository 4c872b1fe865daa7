"""The options of `audit`: those of a crawl that publishes nothing, and its own --fail-on."""

from dataclasses import dataclass

from crawler.options import output
from crawler.options.base import option, text
from crawler.options.crawl import FINDINGS, RERUNS, CrawlOptions

# An audit writes no sitemap, must not mark a state's changes as published, and always reads the published sitemap.
NOT_FOR_AUDIT = (output.GROUP, RERUNS, "images", "hreflang", "videos", "news", "seed_sitemap")


@dataclass
class AuditOptions(CrawlOptions):
    """Make it with `AuditOptions.of(values, without=NOT_FOR_AUDIT)`."""

    fail_on: tuple[str, ...] = option(
        (),
        "Exit with 1 only on this: a finding such as orphan or noindex, broken-links, any (the default) or none.",
        FINDINGS,
        "WHAT",
        lambda value: text(value).lower(),
    )
