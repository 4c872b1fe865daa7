"""What `audit` can find, in words."""

from crawler.results import Reason

_DIFFERENCES = {
    "missing": "Indexable, but not in the published sitemap.",
    "orphan": "In the published sitemap, but nothing links to it.",
}


def finding_meaning(finding: str) -> str:
    """The sentence for "missing", "orphan", or the reason of an entry that should not be published."""
    if finding in _DIFFERENCES:
        return _DIFFERENCES[finding]
    return f"In the published sitemap, but a crawl leaves it out. {Reason(finding).meaning}"
