"""A site in which each page is worked out from its number, so that its size costs no memory."""

import re
from collections.abc import Iterable
from random import Random

_VOCABULARY = """
acorn alder amber anchor apple arch aspen autumn badger barley basin beacon birch bridge brook cabin canal candle
canyon cedar chalk cliff clover coast comet copper coral cotton crane creek dawn delta dune eagle ember falcon fern
field flint forest frost garden glacier granite grove harbor hazel heron hill honey island ivy jade juniper kettle
lagoon lake lantern larch lemon linen maple marble marsh meadow mill mist moss north oak ocean olive orchard otter
pearl pebble pine plum pond poplar prairie quarry rain raven reed ridge river robin saddle sage sail salt shore
"""
WORDS = _VOCABULARY.split()
_SECTIONS = ("guide", "news", "shop", "help", "blog", "places", "people")
# A page's path and link, lacking only the number. A table, because the server must cost far less than the crawl.
_PATHS = [f"/{_SECTIONS[n % len(_SECTIONS)]}/{word}-%d.html" for n, word in enumerate(WORDS * len(_SECTIONS))]
_LINKS = [f'<li><a href="{path}">{WORDS[n % len(WORDS)].title()}</a></li>' for n, path in enumerate(_PATHS)]
_HOME_LINK = '<li><a href="/">Home</a></li>'
_NUMBER = re.compile(r"-([1-9][0-9]{0,9})\.html").search
_PROSE_SPAN = 100_003  # a prime: the offsets at which a page's text may start
_TOP = (
    '<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>%s</title>'
    '<meta name="viewport" content="width=device-width, initial-scale=1"></head>\n'
    '<body><header><nav class="menu"><ul>%s</ul></nav></header>\n<main><article><h1>%s</h1><p>'
)
_BOTTOM = '</p></article>\n<aside class="related"><h2>See also</h2><ul>%s</ul></aside></main></body></html>\n'


class Site:
    """Page 0 is the home page. A page is `page_size` bytes, or more if its links alone need more."""

    def __init__(self, pages: int, page_size: int, links: int) -> None:
        self.pages, self.page_size = pages, page_size
        self._menu = range(min(links // 3, pages))
        self._children = max(2, links // 4)  # these alone reach every page, at a logarithmic depth
        self._strides = Random(1).sample(range(1 << 30, 1 << 31), links // 6)
        self._free = links - len(self._menu) - len(self._strides)
        self._menu_markup = _markup(self._menu)
        self._prose = _prose(_PROSE_SPAN) * (2 + page_size // _PROSE_SPAN)

    def path(self, number: int) -> str:
        return _PATHS[number % len(_PATHS)] % number if number else "/"

    def number(self, path: str) -> int | None:
        """The page at `path`, if there is one."""
        number = int(found[1]) if (found := _NUMBER(path)) else 0
        return number if number < self.pages and self.path(number) == path else None

    def html(self, number: int) -> bytes:
        title = title_of(number)
        top, bottom = _TOP % (title, self._menu_markup, title), _BOTTOM % _markup(self._related(number))
        room = max(0, self.page_size - len(top) - len(bottom))
        start = self._prose.index(" ", number * 7919 % _PROSE_SPAN) + 1
        text = self._prose[start : start + room].rpartition(" ")[0]  # no tag holds a space, so none is cut
        return f"{top}{text.ljust(room)}{bottom}".encode()

    def mismatch(self, origin: str, urls: Iterable[str]) -> str | None:
        """How `urls` differs from each page once; None if it does not."""
        seen = bytearray(self.pages)
        for url in urls:
            number = self.number(url[len(origin) :]) if url.startswith(origin) else None
            if number is None:
                return f"{url} is not a page of the site"
            if seen[number]:
                return f"{url} is listed twice"
            seen[number] = 1
        if missing := seen.count(0):
            return f"{missing:,} of {self.pages:,} pages are missing, such as {origin}{self.path(seen.index(0))}"
        return None

    def _related(self, number: int) -> list[int]:
        """Children, neighbours on both sides, and pages from all over the site."""
        pages, first = self.pages, number * self._children + 1
        children = range(first, min(first + self._children, pages))
        near = self._free - len(children)
        start = max(0, min(number - near // 2, pages - near))
        scattered = [((number + 1) * stride >> 7) % pages for stride in self._strides]
        return [*children, *range(start, min(start + near, pages)), *scattered]


def _markup(numbers: Iterable[int]) -> str:
    kinds = len(_LINKS)
    return "".join([_LINKS[number % kinds] % number if number else _HOME_LINK for number in numbers])


def title_of(number: int) -> str:
    """The number spelled in words, so that no two pages have the same letters."""
    rest, last = divmod(number, len(WORDS))
    return f"{title_of(rest)} {WORDS[last]}" if rest else WORDS[last].title()


def _prose(length: int) -> str:
    random, sentences = Random(1), []
    while length > 0:
        words = random.choices(WORDS, k=random.randint(6, 16))
        words[3] = random.choice(("%s", "%s,", "<em>%s</em>", "<code>%s</code>")) % words[3]
        sentences.append(" ".join(words).capitalize() + random.choice((". ", ". ", ". ", ".</p>\n<p>")))
        length -= len(sentences[-1])
    return "".join(sentences)
