"""Reads a page's `Content` from its tree."""

import re
from collections.abc import Callable
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser, LexborNode
from zlib_ng.zlib_ng import crc32

from crawler.html.content import Content
from crawler.html.digest import TOKEN_PARAMETER, main_part, without_noise
from crawler.html.tree import hrefs_of, select, select_first
from crawler.rules.masking import Masks
from crawler.urls import target_of

MOST_BLOCKS = 2000  # of each kind; bounds the size of a message
_SHELL_TEXT = 40  # characters, which is room for "Loading..."
_BLOCK, _LINKS = "\x01", "\x02"  # separators that no text holds
_BLOCK_ELEMENTS = "p,div,li,tr,dt,dd,pre,br,h1,h2,h3,h4,h5,h6,table,ul,ol,section,article,blockquote,figcaption"
_EMBEDDED = "img,video,audio,source,iframe,embed"
_SOURCES = ("data-src", "data-lazy-src", "src")  # where a script sets the source, `src` is only a placeholder
_QUERY_TOKEN = re.compile(r"(?<=[?=])(?:[\d.]{9,}|[0-9a-f]{12,})(?=&|$)", re.MULTILINE)
_NO_DIGITS = str.maketrans("", "", "0123456789")
_DURATION = re.compile(r"\d[.,]\d+ ?(?:m?s|sec|seconds)\b")  # "Generated in 0.042 s"


def read_content(
    tree: LexborHTMLParser, url: str, title: str, has_scripts: bool, resolve: Callable[[list[str]], list[str]]
) -> Content:
    """`resolve` turns the page's hrefs into URLs. Takes the tree apart."""
    main = main_part(tree)
    sources, hrefs, link_texts, prose = _take_apart(main) if main else ([], [], [], "")
    masks = Masks(url)
    teaser_text = f" {_BLOCK} ".join(link_texts)
    said = " ".join(f"{title} {_BLOCK} {prose} {_LINKS} {teaser_text}".split())
    said = _DURATION.sub("", masks.without_return_addresses(said))
    images = _QUERY_TOKEN.sub("", TOKEN_PARAMETER.sub("", "\n".join(sources)))
    digest = _digest(said, images)

    said = without_noise(masks.without_address(said).encode()).decode()
    images = masks.without_address(images)
    words = masks.without_echoes(said)
    raw_blocks = said.partition(_LINKS)[0].split(_BLOCK)
    block_words, _, teaser_words = masks.without_dates_and_numbers(words).partition(_LINKS.encode())
    blocks, figures = _hash_blocks(raw_blocks, block_words.split(_BLOCK.encode()), masks)
    blocks |= dict.fromkeys((crc32(image.encode()) for image in images.split("\n")[:MOST_BLOCKS] if image), 1)
    teasers = dict.fromkeys(filter(None, map(bytes.strip, teaser_words.split(_BLOCK.encode()))))

    text_length = len(prose.replace(_BLOCK, "").strip())
    is_bare = text_length < _SHELL_TEXT and not sources and not select_first("h1,h2,p", main)
    return Content(
        digest=digest,
        gists=(_digest(said, images), crc32(words, crc32(images.encode()))),
        blocks=blocks,
        figures=figures,
        teasers=list(map(crc32, teasers))[:MOST_BLOCKS],
        items=_items(url, resolve(hrefs)),
        has_text=bool(text_length or sources),
        has_scripts=has_scripts,
        is_shell=has_scripts and is_bare,
    )


def _take_apart(main: LexborNode) -> tuple[list[str], list[str], list[str], str]:
    """The sources of images, the hrefs and texts of links, and all other text."""
    for control in select("select,button,template", main):
        control.decompose(recursive=False)
    sources = [source for node in select(_EMBEDDED, main) if (source := _source_of(node))]
    links = select("a[href]", main)
    hrefs = hrefs_of(links)
    link_texts = [link.text(separator=" ") for link in links]
    for link in links:
        link.decompose(recursive=False)
    for block in select(_BLOCK_ELEMENTS, main):
        block.insert_before(_BLOCK)
    return sources, hrefs, link_texts, main.text(separator=" ").replace(_LINKS, "")


def _source_of(node: LexborNode) -> str | None:
    attributes = node.attributes
    is_tracking_pixel = attributes.get("width") in ("0", "1")
    return None if is_tracking_pixel else next(filter(None, map(attributes.get, _SOURCES)), None)


def _digest(text: str, images: str) -> int:
    letters = without_noise(text.encode()).translate(None, b" " + _BLOCK.encode())
    return crc32(letters, crc32(images.encode()))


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


def _items(url: str, links: list[str]) -> list[int]:
    """`Content.items`. Links that only turn the page, or carry its address as one to sign in does, are no items."""
    path, _, query = url.partition("?")
    own_shape, own_pairs = path.translate(_NO_DIGITS), query.split("&")
    own_address = quote(target_of(path), safe="")
    items = []
    for link in links[:MOST_BLOCKS]:
        link_path, _, link_query = link.partition("?")
        if link_path.translate(_NO_DIGITS) == own_shape or path.startswith(link_path):
            continue
        if own_address in link_query.replace("/", "%2F"):
            continue
        pairs = [pair for pair in link_query.split("&") if pair and pair not in own_pairs]
        items.append(crc32(f"{link_path}?{'&'.join(pairs)}".encode()))
    return items
