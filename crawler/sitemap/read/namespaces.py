"""Which elements are a sitemap's. A mistaken namespace is forgiven; an element of somebody else's is not ours."""

import re
from functools import lru_cache

UNDECLARED = "undeclared:"  # with the prefix, the namespace that we give to a prefix that the file never declared

_IS_PROTOCOL = re.compile(r"sitemaps\.org|schemas/sitemap/").search  # in the many spellings that are in use
_WORD_OF_EXTENSION = {"image": "image", "video": "video", "news": "news", "link": "html"}


@lru_cache(maxsize=256)
def name_of(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


@lru_cache(maxsize=1024)
def own_name(tag: str, parent_tag: str) -> str | None:
    """The element's name in lower case, or None if its namespace is foreign."""
    namespace, name = tag.rpartition("}")[0], name_of(tag)
    if namespace in ("", parent_tag.rpartition("}")[0]) or _IS_PROTOCOL(namespace):
        return name
    word = _WORD_OF_EXTENSION.get(name)
    return name if word and (word in namespace.lower() or UNDECLARED in namespace) else None


def name_by_prefix(tag: str, prefix: str | None) -> str | None:
    """An extension is also known by its usual prefix, whatever namespace that was given."""
    name = name_of(tag)
    return name if name in _WORD_OF_EXTENSION and prefix == ("xhtml" if name == "link" else name) else None
