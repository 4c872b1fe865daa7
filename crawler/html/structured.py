"""A page's schema.org data, from JSON-LD and from microdata."""

import json
from collections import deque
from contextlib import suppress
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

Things = list[dict[str, Any]]


def structured_data(tree: LexborHTMLParser) -> Things:
    """Every object described, nested ones after those that hold them. Comments and reviews are left out."""
    waiting: deque[Any] = deque()
    for script in tree.css('script[type*="ld+json" i]'):
        with suppress(ValueError, RecursionError):
            waiting.append(json.loads(script.text(), strict=False))
    waiting += _microdata(tree)
    things = []
    while waiting:
        value = waiting.popleft()
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict) and not is_a(value, "Comment", "Review", "ItemList"):
            things.append(value)
            waiting += value.values()
    return things


def is_a(thing: dict[str, Any], *endings: str) -> bool:
    types = thing.get("@type")
    return any(str(name).endswith(endings) for name in (types if isinstance(types, list) else [types]))


def _microdata(tree: LexborHTMLParser) -> Things:
    page: dict[str, Any] = {}
    things, by_node = [page], {}
    for node in tree.css(":is([itemscope],[itemprop])"):
        attributes = node.attributes
        value: Any
        if "itemscope" in attributes:
            value = by_node[node.mem_id] = {"@type": attributes.get("itemtype")}
        else:
            value = next(filter(None, map(attributes.get, ("content", "datetime", "src", "href"))), None) or node.text()
        if "itemprop" not in attributes:
            things.append(value)
        for name in (attributes.get("itemprop") or "").split():
            by_node.get(_scope_of(node), page).setdefault(name, value)
    return things


def _scope_of(node: LexborNode) -> int:
    parent = node.parent
    while parent is not None and parent.is_element_node:
        if "itemscope" in parent.attrs:
            return parent.mem_id
        parent = parent.parent
    return 0
