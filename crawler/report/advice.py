"""For each reason: what it means, what to change on the site, and only then the option that overrides the rule."""

import re
from typing import NamedTuple

from crawler.reasons import Reason

_OPTIONS_IN_BRACKETS = re.compile(r" \(--[^)]*\)")


class Advice(NamedTuple):
    """How to get a URL listed, or rid of its fault. Either part may be empty."""

    on_the_site: str = ""
    option: str = ""


ADVICE = {
    "other-site": Advice(
        "A sitemap lists one host. If the page is yours, give that host a sitemap of its own.",
        "--subdomains or --host crawls it too.",
    ),
    "outside-folder": Advice("", "Start from the site's root, or add --whole-site."),
    "excluded": Advice("", "Change --exclude or --include. To crawl everything and list a part, use --list-only."),
    "robots-txt": Advice(
        "If search engines should see the page, remove that rule from robots.txt or add an Allow line for it.",
        "--ignore-robots lists it anyway, but search engines still obey the ban.",
    ),
    "nofollow": Advice(
        "Link to the page without nofollow, from a page that is not marked nofollow.",
        "--ignore-nofollow follows such links.",
    ),
    "invalid-url": Advice("Correct or remove the address wherever it is written."),
    "url-too-long": Advice("Give the page a shorter address."),
    "max-depth": Advice("Link to the page from one that is nearer to the start.", "Raise --max-depth."),
    "max-pages": Advice("", "Raise --max-pages."),
    "max-time": Advice("", "Raise --max-time."),
    "unlinked": Advice(
        "If the page should stay, link to it from a page that is in the sitemap.", "--seed lists it without a link."
    ),
    "trap": Advice(
        "Stop linking to pages that have nothing on them, or ban the pattern in robots.txt.",
        "If they are real pages, --trust crawls them all.",
    ),
    "parameter": Advice(
        "If these URLs are pages, give each one content of its own or a canonical to itself.",
        "--keep-param requests and lists them.",
    ),
    "redirect": Advice("Link straight to the address at which it ends. A sitemap lists only that one."),
    "not-html": Advice(
        "If it is a web page, serve it with Content-Type: text/html.", "--documents lists PDF and office files."
    ),
    "missing-body": Advice("Find out why the server sends an empty page, or remove the links to it."),
    "noindex": Advice(
        "If the page should be found, remove noindex from that tag or header.",
        "--ignore-noindex lists it anyway, but search engines still leave it out.",
    ),
    "canonical": Advice(
        "If it is a page in its own right, make its canonical name the page itself.",
        "--ignore-canonical lists it anyway.",
    ),
    "duplicate": Advice(
        "Redirect one address to the other, or name the one that you prefer as the canonical.",
        "--trust lists both.",
    ),
    "view": Advice(
        "If it is a page in its own right, give it text of its own or a canonical to itself.",
        "--keep-param or --trust lists it as it is.",
    ),
    "no-list": Advice("", "Change --no-list, --list-only or --include."),
    "broken": Advice("Restore the page or redirect it. Otherwise, correct or remove the links to it."),
    "soft-404": Advice(
        "Restore the page, or correct the links to it. Let the server answer 404 for addresses that do not exist.",
        "If it is a real page, --trust lists it.",
    ),
    "redirect-loop": Advice("Correct the server's redirect rules, so that they end at a page."),
    "unreachable": Advice(
        "Look for the cause in the server's log.", "--rate or a longer --timeout helps a server that is overloaded."
    ),
    "too-large": Advice("Split the page or make it smaller."),
    "too-complex": Advice("Simplify the page's markup. Look for elements that are never closed."),
}


def plain_meaning(reason: Reason) -> str:
    """The reason's meaning, without the options that the terminal's summary names in brackets."""
    return _OPTIONS_IN_BRACKETS.sub("", reason.meaning)
