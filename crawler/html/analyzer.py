"""The built-in analyzer."""

import re
from itertools import filterfalse

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.html.analysis import Analysis
from crawler.html.digest import change_digest
from crawler.html.structured import Things, is_a, structured_data
from crawler.html.tree import flatten, hrefs_of, parse, select
from crawler.options.crawl import CrawlOptions
from crawler.rules.directives import product_token, words
lazy from crawler.html.media import find_media

_MODIFIED = frozenset(
    {
        "article:modified_time",
        "og:updated_time",
        "datemodified",
        "dcterms.modified",
        "dc.date.modified",
        "last-modified",
    }
)
_COMMON_META = frozenset({"viewport", "description", "keywords", "generator", "content-type"})  # none is for us
_NOT_CANONICAL = ("hreflang", "lang", "media", "type")  # with one of these, Google ignores the link
# Each selector is tried on every element, so the empty elements share one that most fail at once.
# Style sheets are the commonest links, and tell nothing.
_TELLING = ":empty:is(meta,area,base,frame,template),[rel]:not([rel=stylesheet]),title,iframe"
_SVG_HREF = "xlink:href"
_DEEPEST_SHADOW_ROOT = 8  # each level is parsed again
_BODY_TAG = re.compile("<body", re.IGNORECASE)


class HtmlAnalyzer:
    """The built-in analyzer. Subclass it and override `inspect` to read more from the same tree."""

    options = CrawlOptions()
    """Replaced by the crawl's own before the first page."""

    def analyze(self, url: str, html: str) -> Analysis:
        return self.analyze_tree(url, html, parse(html))

    def analyze_tree(self, url: str, html: str, tree: LexborHTMLParser) -> Analysis:
        """`analyze`, for a page that has been parsed already."""
        found = Analysis(tree=tree)
        anchors = tree.tags("a")
        some_nofollow = False
        for node in select(_TELLING, tree.root):
            tag = node.tag
            if tag == "meta":
                self._read_meta(node, found)
            elif tag == "link":
                _read_link(node, found)
            elif tag == "title":
                found.title = found.title or " ".join(node.text_lexbor()[:300].split())
            elif tag == "a":
                some_nofollow = some_nofollow or _is_nofollow(node)
            elif tag == "area":
                anchors.append(node)
                some_nofollow = some_nofollow or _is_nofollow(node)
            elif tag == "base" and found.base is None and "href" in node.attrs:
                found.base = node.attrs.sget("href")
            elif tag in ("iframe", "frame") and (source := node.attrs.get("src")):
                found.links.append(source)
            elif tag == "template" and "shadowrootmode" in node.attrs:
                anchors += _anchors_in_shadow_root(node)
                some_nofollow = True  # the selector does not see them
        if some_nofollow:
            found.nofollow_links += hrefs_of(list(filter(_is_nofollow, anchors)), _SVG_HREF)
            anchors = list(filterfalse(_is_nofollow, anchors))
        found.links += hrefs_of(anchors, _SVG_HREF)
        if found.body_canonicals and not found.canonicals:
            found.canonicals = _canonicals_in_a_browsers_head(html)
        self._read_extras(tree, html, found)
        self.inspect(url, tree, found)
        if self.options.state:
            found.digest = change_digest(tree, found.title)  # last: it takes the tree apart
        return found

    def inspect(self, url: str, tree: LexborHTMLParser, found: Analysis) -> None:
        """Called for every page, to change `found` or set its `data`."""

    def _read_meta(self, node: LexborNode, found: Analysis) -> None:
        attributes = node.attributes
        if not (content := attributes.get("content")):
            return
        name = attributes.get("name") or attributes.get("property") or attributes.get("http-equiv") or ""
        name = name.strip().lower()
        if name in _COMMON_META:
            return
        if name == "robots" or name == product_token(self.options.user_agent):
            found.robots.append(content)
        elif name == self.options.search_engine:
            found.search_engine_robots.append(content)
        elif name == "refresh" and "http-equiv" in attributes and not _is_in(node, "noscript"):
            found.refresh.append(content)
        elif name in _MODIFIED:
            found.modified.append(content)

    def _read_extras(self, tree: LexborHTMLParser, html: str, found: Analysis) -> None:
        options = self.options
        things: Things = []
        if "dateModified" in html or options.videos or options.news:
            things = structured_data(tree)
            dates = (thing.get("dateModified") for thing in things if not is_a(thing, "WebSite"))
            found.modified += [date for date in dates if isinstance(date, str)]
        if options.images or options.hreflang or options.videos or options.news:
            found.media = find_media(tree, things, options)


def _read_link(node: LexborNode, found: Analysis) -> None:
    relations = words(node.attrs.sget("rel"))
    if relations.isdisjoint(("canonical", "alternate", "next", "prev", "previous")):
        return
    attributes = node.attributes
    if not (href := attributes.get("href")):
        return
    if "canonical" in relations:
        if not any(attributes.get(name) for name in _NOT_CANONICAL):
            (found.canonicals if _is_in(node, "head") else found.body_canonicals).append(href)
    elif "alternate" not in relations or "hreflang" in attributes:
        (found.nofollow_links if "nofollow" in relations else found.links).append(href)


def _anchors_in_shadow_root(template: LexborNode, depth: int = 1) -> list[LexborNode]:
    """A browser shows what a declarative shadow root holds, but the parser keeps it out of the tree."""
    markup = (template.html or "").removesuffix("</template>")
    inside = parse("<div" + markup.removeprefix("<template"))
    anchors = select("a,area", inside.root)
    for nested in select("template[shadowrootmode]", inside.root) if depth < _DEEPEST_SHADOW_ROOT else ():
        anchors += _anchors_in_shadow_root(nested, depth + 1)
    return anchors


def _is_nofollow(node: LexborNode) -> bool:
    return "nofollow" in words(node.attrs.sget("rel"))


def _is_in(node: LexborNode, tag: str) -> bool:
    return node.parent is not None and node.parent.tag == tag


def _canonicals_in_a_browsers_head(html: str) -> list[str]:
    # Parsed without scripts, a tracking pixel in <noscript> ends the head early.
    found = Analysis()
    for node in LexborHTMLParser(flatten(_BODY_TAG.split(html, maxsplit=1)[0]), scripting=True).tags("link"):
        _read_link(node, found)
    return found.canonicals
