"""Which column of a table, or key of a record, holds which field."""

import re
from collections.abc import Sequence
from operator import itemgetter
lazy from difflib import get_close_matches

from crawler.sitemap.records.indexability import OBJECTIONS
from crawler.sitemap.validity import shown

# Spellings without case or punctuation. Where a record has several for one field, the earliest here wins.
SPELLINGS = {
    "loc": ("loc", "url", "urls", "pageurl", "address", "permalink", "link", "href", "location", "page"),
    "lastmod": (
        "lastmod", "lastmodified", "datemodified", "modified", "modifiedat", "lastupdated", "updated", "updatedat",
    ),
    "changefreq": ("changefreq", "changefrequency", "frequency"),
    "priority": ("priority",),
    "images": ("images", "image", "imageloc", "imageurl", "img"),
    "alternates": ("alternates", "hreflang"),
    "videos": ("videos", "video"),
    "news": ("news",),
}  # fmt: skip
CORE = ("loc", "lastmod", "changefreq", "priority")
# One part of an extension in a column of its own: video_title, news:language, hreflang-de, image 2.
_PART = re.compile(r"(video|news|hreflang)[\W_]+(.+)|(image)[\W_]*(\d+)").fullmatch


def squeezed(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name).lower())


def known_names(names: Sequence[object]) -> int:
    """How many fields these names cover; 0 if the URL is not among them."""
    present = set(map(squeezed, names))
    if present.isdisjoint(SPELLINGS["loc"]):
        return 0
    return sum(not present.isdisjoint(spellings) for spellings in SPELLINGS.values())


def is_field(name: str) -> bool:
    """Whether a column of this name holds a field or a part of one."""
    return any(squeezed(name) in spellings for spellings in SPELLINGS.values()) or bool(_PART(name.strip().lower()))


class Columns:
    """Where the fields stand in rows of values that follow `names`, and have a None added for what is absent.

    `url_column` is the place of the URLs, if no name tells it.
    """

    def __init__(self, names: Sequence[object], url_column: int | None = None) -> None:
        self.width = len(names)
        self.guessed_name = None if url_column is None else str(names[url_column]).strip()
        keys = list(map(squeezed, names))
        places = {} if url_column is None else {"loc": url_column}
        for field, spellings in SPELLINGS.items():
            if spelling := next((each for each in spellings if each in keys), None):
                if keys.count(spelling) > 1:
                    raise ValueError(f"{shown(names[keys.index(spelling)])} is there twice")
                places.setdefault(field, keys.index(spelling))
        self.objections = [
            (str(names[at]).strip(), at, OBJECTIONS[key]) for at, key in enumerate(keys) if key in OBJECTIONS
        ]
        """The name, place and test of each column that may rule a record out."""
        self.core = itemgetter(*(places.get(field, -1) for field in CORE))
        self.extensions = [(field, "", place) for field, place in places.items() if field not in CORE]
        """The field, the part of it (or nothing for the whole), and its place in a row."""
        self.ignored: list[str] = []
        for place, name in enumerate(names):
            if place in places.values() or not keys[place] or keys[place] in OBJECTIONS:
                continue
            if part := _PART(str(name).strip().lower()):
                self.extensions.append((part[1] or part[3], part[2] or part[4], place))
            else:
                _refuse_misspelling(name, [field for field in SPELLINGS if field not in places])
                self.ignored.append(str(name))
        if "loc" not in places:
            raise ValueError("there is no loc or url")


def _refuse_misspelling(name: object, absent: list[str]) -> None:
    if close := get_close_matches(squeezed(name), absent, 1, cutoff=0.85):
        raise ValueError(f"{shown(name)} is not a field; did you mean {close[0]!r}?")
