"""Reads a page's `Content` from its tree."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode
from zlib_ng.zlib_ng import crc32

from crawler.html.content import Content, item_of
from crawler.html.digest import TOKEN_PARAMETER, main_part, without_noise
from crawler.html.tree import hrefs_of, select, select_first
from crawler.rules.masking import Masks, words_of
from crawler.urls import target_of

MOST_BLOCKS = 2000  # of each kind; bounds the size of a message
_SHELL_TEXT = 40  # characters, which is room for "Loading..."
_BLOCK, _LINKS, _LINK = "\x01", "\x02", "\x03"  # no text holds these: a block starts, link texts start, a link was here
_CAPTION = re.compile(f"(?<={_LINK})[^{_BLOCK}{_LINK}]{{1,20}}(?=[{_BLOCK}{_LINK}]|$)")  # a price or date after a link
_BLOCK_ELEMENTS = "p,div,li,tr,dt,dd,pre,br,h1,h2,h3,h4,h5,h6,table,ul,ol,section,article,blockquote,figcaption"
_EMBEDDED = "img,video,audio,source,iframe,embed,object"
_SOURCES = ("data-src", "data-lazy-src", "src", "srcset", "data")  # where a script sets it, `src` is a placeholder
_QUERY_TOKEN = re.compile(r"(?<=[?=])(?<!id=)(?:[\d.]{9,}|[0-9a-f]{12,})(?=&|$)")
_SHORT_TOKEN = 12  # characters with its name; `image.php?t=5` names an image
_SCRIPTS = (".php", ".asp", ".aspx", ".ashx", ".jsp", ".cgi")
_SEPARATOR = re.compile(f"[{_BLOCK}{_LINKS}]".encode())
_NO_DIGITS = str.maketrans("", "", "0123456789")
_DURATION = re.compile(r"\d[.,]\d+ ?(?:m?s|sec|seconds)\b")  # "Generated in 0.042 s"


class _Parts(NamedTuple):
    """A page's main part, taken apart."""

    sources: list[str]
    """Of images and other embedded files."""
    unlinked_sources: list[str]
    hrefs: list[str]
    link_texts: list[str]
    prose: str
    """All other text, with a mark for each block and link."""


def read_content(
    tree: LexborHTMLParser, url: str, title: str, has_scripts: bool, resolve: Callable[[list[str]], list[str]]
) -> Content:
    """`resolve` turns the page's hrefs into URLs. Takes the tree apart."""
    main = main_part(tree)
    parts = _take_apart(main) if main else _Parts([], [], [], [], "")
    masks = Masks(url)
    prose = parts.prose.replace(_LINK, "")
    said = _tidy(f"{title} {_BLOCK} {prose} {_LINKS} {f' {_BLOCK} '.join(parts.link_texts)}", masks)
    images = [_without_tokens(source) for source in parts.sources]
    digest = _digest(said, images)

    said = without_noise(masks.without_address(said).encode()).decode()
    raw_blocks = said.partition(_LINKS)[0].split(_BLOCK)
    masked = masks.without_dates_and_numbers(masks.without_echoes(said))
    block_words, _, teaser_words = masked.partition(_LINKS.encode())
    blocks, figures = _hash_blocks(raw_blocks, block_words.split(_BLOCK.encode()), masks)
    blocks |= {crc32(_without_echo_in_query(image, masks).encode()): 1 for image in images[:MOST_BLOCKS]}
    teasers = dict.fromkeys(filter(None, map(bytes.strip, teaser_words.split(_BLOCK.encode()))))

    text_length = len(prose.replace(_BLOCK, "").strip())
    is_bare = text_length < _SHELL_TEXT and not images and not select_first("h1,h2,p", main)
    outline, gists = _outline_and_gists(title, parts, masks)
    return Content(
        digest=digest,
        outline=outline,
        gists=gists,
        blocks=blocks,
        figures=figures,
        teasers=list(map(crc32, teasers))[:MOST_BLOCKS],
        verbatim=_verbatim(masked, masks.without_dates_and_numbers(b" ".join(words_of(said)))),
        items=_items(url, resolve(parts.hrefs)),
        has_text=bool(text_length or images),
        has_scripts=has_scripts,
        is_shell=has_scripts and is_bare,
    )


def _take_apart(main: LexborNode) -> _Parts:
    for control in select("select,button,template", main):
        control.decompose(recursive=False)
    sources = _sources_in(main)
    links = select("a[href]", main)
    hrefs = hrefs_of(links)
    link_texts = [link.text(separator=" ") for link in links]
    for link in links:
        link.insert_before(_LINK)
        link.decompose(recursive=False)
    for block in select(_BLOCK_ELEMENTS, main):
        block.insert_before(_BLOCK)
    unlinked_sources = _sources_in(main) if sources else []
    return _Parts(sources, unlinked_sources, hrefs, link_texts, main.text(separator=" ").replace(_LINKS, ""))


def _sources_in(main: LexborNode) -> list[str]:
    return [source for node in select(_EMBEDDED, main) if (source := _source_of(node))]


def _source_of(node: LexborNode) -> str | None:
    attributes = node.attributes
    is_tracking_pixel = attributes.get("width") in ("0", "1")
    return None if is_tracking_pixel else next(filter(None, map(attributes.get, _SOURCES)), None)


def _without_tokens(source: str) -> str:
    if "?" not in source:
        return source
    is_file = "." in source.partition("?")[0][-5:] and not source.partition("?")[0].endswith(_SCRIPTS)
    shortest = 0 if is_file else _SHORT_TOKEN
    source = TOKEN_PARAMETER.sub(lambda token: token[0] if len(token[0]) < shortest else "", source)
    return _QUERY_TOKEN.sub("", source)


def _without_echo_in_query(source: str, masks: Masks) -> str:
    """A counter or a QR code is told the page's address. But `/photos/5.jpg` on `/photos/5` is content."""
    path, _, query = source.partition("?")
    return f"{path}?{masks.without_address(unquote(query))}" if query else source


def _tidy(text: str, masks: Masks) -> str:
    return _DURATION.sub("", masks.without_return_addresses(" ".join(text.split())))


def _digest(text: str, images: list[str]) -> int:
    letters = without_noise(text.encode()).translate(None, b" " + _BLOCK.encode())
    return crc32(letters, crc32("\n".join(images).encode()))


def _outline_and_gists(title: str, parts: _Parts, masks: Masks) -> tuple[int, tuple[int, int]]:
    text = _CAPTION.sub("", _tidy(parts.prose, masks))
    images = [_without_tokens(source) for source in parts.unlinked_sources]
    if not text.strip(f" {_BLOCK}{_LINK}"):  # links are all that it has to be known by
        text = _tidy(" ".join([parts.prose, *parts.link_texts]), masks)
        images = [_without_tokens(source) for source in (*parts.sources, *parts.hrefs)]
    text = f"{_tidy(title, masks)} {_BLOCK} {text}"
    masked_text = without_noise(masks.without_address(text).encode()).decode()
    masked_images = [masks.without_address(unquote(image)) for image in images]
    by_words = crc32(masks.without_echoes(masked_text), _digest("", masked_images))
    return _digest(text, images), (_digest(masked_text, masked_images), by_words)


def _hash_blocks(raw_blocks: list[str], masked_blocks: list[bytes], masks: Masks) -> tuple[dict[int, int], list[int]]:
    """`Content.blocks` and `Content.figures`."""
    blocks: dict[int, int] = {}
    figures: list[int] = []
    for raw, masked in zip(raw_blocks, map(bytes.strip, masked_blocks), strict=True):
        if raw.isspace():
            continue
        if masked and not masks.is_date(raw, masked):
            blocks[crc32(masked)] = len(masked)
        if numbers := masks.figures_in(raw):
            row = crc32(" ".join(numbers).encode(), crc32(masked))
            if len(numbers) == 1 and numbers[0].isdigit():
                figures.append(row)
            else:
                blocks[row] = 1
        if len(blocks) + len(figures) >= MOST_BLOCKS:
            break
    return blocks, figures


def _verbatim(masked: bytes, with_echoes: bytes) -> list[tuple[int, int]]:
    """`Content.verbatim`, from the words of all blocks and teasers in both forms."""
    if masked == with_echoes:
        return []
    pairs = zip(_SEPARATOR.split(masked), _SEPARATOR.split(with_echoes), strict=False)
    return [(crc32(one.strip()), crc32(other.strip())) for one, other in pairs if one != other][:MOST_BLOCKS]


def _items(url: str, links: list[str]) -> list[int]:
    """`Content.items`. Links that only turn the page, or carry its address as one to sign in does, are no items."""
    path, _, query = url.partition("?")
    own_shape, own_pairs = path.translate(_NO_DIGITS), _pairs(query)
    own_address = quote(target_of(path), safe="")
    items = []
    for link in links[:MOST_BLOCKS]:
        link_path, _, link_query = link.partition("?")
        pairs = _pairs(link_query)
        if link_path == path:  # one script may show both a list and its items
            is_item = bool(pairs) and _names_another_page(pairs, own_pairs)
        else:
            is_item = link_path.translate(_NO_DIGITS) != own_shape and not path.startswith(link_path)
        if is_item and own_address not in link_query.replace("/", "%2F"):
            other_pairs = "&".join(pair for pair in pairs if pair not in own_pairs)  # a sort order may be handed on
            items.append(item_of(f"{link_path}?{other_pairs}" if other_pairs else link_path))
    return items


def _pairs(query: str) -> list[str]:
    return query.split("&") if query else []


def _names_another_page(pairs: list[str], own_pairs: list[str]) -> bool:
    """Whether a query does more than to change the values of the page's own, or add to them."""
    names, own_names = ({pair.partition("=")[0] for pair in each} for each in (pairs, own_pairs))
    return not own_names or not (names <= own_names or names >= own_names)
