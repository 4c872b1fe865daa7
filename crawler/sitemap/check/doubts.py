"""What the protocol allows but is seldom meant. These are warnings: they do not make a sitemap invalid."""

import re
from ipaddress import ip_address

from crawler.sitemap.validity import shown
from crawler.urls import origin_of, split_origin
from crawler.wording import counted

_PRIVATE_ENDINGS = (".localhost", ".local", ".localdomain", ".internal", ".lan", ".home.arpa")
_DOUBLED_SLASH = re.compile(r"https?://[^?]*?(?<!:)//").match  # a URL within a path is no mistake


def is_private(url: str) -> bool:
    """Whether a normalized URL's host, by its name alone, is out of the internet's reach."""
    host = split_origin(origin_of(url))[1].rstrip(".")
    try:
        return not ip_address(host.strip("[]")).is_global
    except ValueError:
        return "." not in host or host.endswith(_PRIVATE_ENDINGS)


class Doubts:
    """Gathers one warning of each kind, since such a mistake is mostly in every URL.

    With `is_test_copy`, a private host is what the user expects.
    """

    def __init__(self, is_test_copy: bool) -> None:
        self._watches_hosts = not is_test_copy
        self._last_site = "?"
        self._private_host = ""
        self._first_doubled = ""
        self._doubled = 0

    def see(self, url: str, file: str, line: int) -> None:
        if self._watches_hosts and not url.startswith(self._last_site):
            self._last_site = origin_of(url) + "/"
            if is_private(url):
                self._watches_hosts = False
                self._private_host = (
                    f"{file}:{line}: no search engine can reach the host of {shown(url)}; "
                    "list the site's public address, as `crawler crawl --public-url` does"
                )
        if url.count("//") > 1 and _DOUBLED_SLASH(url):
            self._doubled += 1
            self._first_doubled = self._first_doubled or f"{file}:{line}: {shown(url)} has a doubled slash in its path"

    def warnings(self) -> list[str]:
        found = [self._private_host] if self._private_host else []
        if self._doubled:
            cause = "a base URL that ends in / was probably joined to a path that starts with one"
            found.append(f"{self._first_doubled} ({counted(self._doubled, 'URL')} in all); {cause}")
        return found
