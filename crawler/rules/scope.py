"""Which URLs belong to the crawl, and under which address they are listed."""

import re

from crawler.options.crawl import CrawlOptions
from crawler.reasons import Reason
from crawler.rules.links import INVALID
from crawler.urls import MAX_LENGTH, authority_of, matcher, origin_of, resolve, split_origin, target_of

_FILE_NAME = re.compile(r"(?i)[^/]*\.(?:[sx]?html?|php\d?|aspx?|jspx?|cfm|cgi|pl|do|action)$")


def folder_of(url: str) -> str:
    """The folder that a start URL means: `/docs`, `/docs/` and `/docs/index.html` all mean `/docs/`."""
    return origin_of(url) + _FILE_NAME.sub("", target_of(url).partition("?")[0]).removesuffix("/") + "/"


def other_forms(origin: str, any_scheme: bool = False) -> list[str]:
    """The origin, with and without `www.`, in both schemes."""
    scheme, host, port = split_origin(origin)
    bare = host.removeprefix("www.")
    schemes = [scheme] if any_scheme else ["https", "http"]
    return [f"{scheme}://{www}{bare}{port}" for scheme in schemes for www in ("", "www.")]


class Scope:
    """The URLs of one crawl. `typed` is the origin that the user gave, where the crawl has adopted another."""

    def __init__(self, start: str, options: CrawlOptions, typed: str | None = None) -> None:
        self.start, self.origin = start, origin_of(start)
        self.folder = self.origin + "/" if options.whole_site else folder_of(start)
        self._options = options
        self._included = matcher(options.include) if options.include else None
        self._excluded = matcher(options.exclude) if options.exclude else None
        self._unlisted = matcher(options.no_list) if options.no_list else None
        self._wanted = matcher(options.list_only) if options.list_only else None
        forms = [*other_forms(self.origin, options.any_scheme), typed or self.origin]
        self._aliases = {f"{form}/": f"{self.origin}/" for form in forms if authority_of(form) not in options.host}
        self._crawled = self._public = f"{self.origin}/"
        if options.public_url:
            self._public = folder_of(options.public_url)
            if target_of(self._public) != "/":
                self._crawled = folder_of(start)
            public_forms = other_forms(origin_of(self._public))
            self._aliases |= {form + target_of(self._public): self._crawled for form in public_forms}
        self._aliases = {alias: own for alias, own in self._aliases.items() if not alias.startswith(self.origin + "/")}
        self._alias_prefixes = tuple(alias.removesuffix("/") for alias in self._aliases)
        self._longest = MAX_LENGTH - max(0, len(self._public) - len(self._crawled))

    def seeds(self) -> list[str]:
        return [url for seed in self._options.seed if (url := resolve(self.start, seed))]

    def own(self, url: str) -> str:
        """`url` under the crawled address, if it names the site in another of its forms."""
        if url.startswith(self._alias_prefixes):
            for alias, own in self._aliases.items():
                if f"{url}/".startswith(alias):  # a public folder may be named without its slash
                    return own + url[len(alias) :]
        return url

    def has_aliases(self, text: str) -> bool:
        """Whether `text` holds a URL that `own` may change."""
        return any(map(text.__contains__, self._alias_prefixes))

    def own_lines(self, lines: str) -> str:
        """`own` for URLs joined by line breaks."""
        if not self.has_aliases(lines):
            return lines
        return "\n".join(dict.fromkeys(map(self.own, lines.split("\n"))))

    def public(self, url: str) -> str:
        """The address under which `url` is listed."""
        if self._public == self._crawled or not url.startswith(self._crawled):
            return url
        return self._public + url[len(self._crawled) :]

    def refusal(self, url: str, is_start: bool = False) -> Reason | None:
        """Why `url` must not be requested. A start URL need not match --include."""
        if not url.startswith(self.folder) and (reason := self._refusal_outside_folder(url)):
            return reason
        if len(url) > self._longest:
            return Reason.TOO_LONG
        if (self._excluded and self._excluded(url)) or (self._included and not is_start and not self._included(url)):
            return Reason.EXCLUDED
        return None

    def lists(self, url: str) -> bool:
        if self._unlisted and self._unlisted(url):
            return False
        return (not self._included or self._included(url)) and (not self._wanted or self._wanted(url))

    def _refusal_outside_folder(self, url: str) -> Reason | None:
        if url.startswith(INVALID):
            return Reason.INVALID_URL
        scheme, host, port = split_origin(origin_of(url))
        own_scheme, own_host, own_port = split_origin(self.origin)
        options = self._options
        if (host, port) == (own_host, own_port):
            inside = f"{target_of(url).partition('?')[0]}/".startswith(target_of(self.folder))
            if scheme != own_scheme and not options.any_scheme:
                return Reason.OTHER_SITE
            return None if inside else Reason.OUTSIDE_FOLDER
        if host + port in options.host:
            return None
        is_subdomain = f".{host}".endswith("." + own_host.removeprefix("www.")) and port == own_port
        allowed = options.subdomains and is_subdomain and (scheme == own_scheme or options.any_scheme)
        return None if allowed else Reason.OTHER_SITE


class ExactUrls(Scope):
    """For checking a given list: every URL is in scope, as it is spelled."""

    def own(self, url: str) -> str:
        return url

    def refusal(self, url: str, is_start: bool = False) -> Reason | None:
        return None
