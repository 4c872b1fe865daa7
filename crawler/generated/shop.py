"""A generated shop, for benchmarks: each page has many addresses, and the stock changes from night to night."""

import math
from html import escape
from random import Random
from urllib.parse import parse_qsl, urlencode

from crawler.generated.site import WORDS, title_of

PER_LIST = 24
PER_CATEGORY = 250
COLOURS = ("black", "white", "sand")
ORDERS = ("oldest", "price", "newest")  # the last is the order without the parameter
PAGER_REACH = 2  # a list links to so many before and after it, and to the first and the last
EDITED, ADDED, REMOVED = 0.005, 0.002, 0.001  # shares of the products, each night
DESCRIPTION_WORDS = 80

_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>{head}</head>
<body><nav>{menu}</nav>
<main><h1>{title}</h1><p>{text}</p><ul>{links}</ul></main></body></html>
"""


class Shop:
    """Products are numbered. Its sort, colour, cart and sign-in links give over seven addresses for each page."""

    def __init__(self, products: int) -> None:
        self._dice = Random(1)
        self._edits = dict.fromkeys(range(products), 0)  # for each product in stock, how often it has changed
        self._next_product = products
        self._categories = range(max(1, products // PER_CATEGORY))
        self._lay_out()

    def paths(self) -> list[str]:
        """What its sitemap should list today."""
        return list(self._pages)

    def pass_night(self) -> None:
        count = len(self._edits)
        for product in self._dice.sample(list(self._edits), math.ceil(count * EDITED)):
            self._edits[product] += 1
        for product in self._dice.sample(list(self._edits), math.ceil(count * REMOVED)):
            del self._edits[product]
        for _ in range(math.ceil(count * ADDED)):
            self._edits[self._next_product] = 0
            self._next_product += 1
        self._lay_out()

    def html(self, target: str) -> bytes | None:
        """The page at this path and query, if there is one."""
        path, _, query = target.partition("?")
        values = dict(parse_qsl(query))
        if path == "/account/sign-in":
            return self._render("Sign in", "Enter your address and your password.", [], canonical=None)
        canonical = _address(path, page=values.get("page", "1"))
        match self._pages.get(canonical):
            case ("home", _, _):
                return self._render("Home", "All that we sell.", [], canonical)
            case ("list", category, page):
                title, links = f"{title_of(category)}, list {page}", self._list(category, page, values.get("sort"))
                return self._render(title, _text(title), links, canonical)
            case ("product", category, product):
                links = [_list_path(category), *(_address(path, colour=colour) for colour in COLOURS)]
                return self._render(title_of(product), _text(f"{product} {self._edits[product]}"), links, canonical)
        return None

    def _lay_out(self) -> None:
        self._stock: list[list[int]] = [[] for _ in self._categories]
        self._pages = {"/": ("home", 0, 0)}
        for product in reversed(self._edits):
            category = product % len(self._categories)
            self._stock[category].append(product)
            self._pages[_product_path(product)] = ("product", category, product)
        for category in self._categories:
            for page in range(1, self._last_page(category) + 1):
                self._pages[_address(_list_path(category), page=page)] = ("list", category, page)

    def _last_page(self, category: int) -> int:
        return max(1, math.ceil(len(self._stock[category]) / PER_LIST))

    def _list(self, category: int, page: int, order: str | None) -> list[str]:
        stock, path, last = self._stock[category], _list_path(category), self._last_page(category)
        if order == "oldest":
            stock = stock[::-1]
        elif order == "price":
            stock = sorted(stock, key=title_of)
        shown = stock[(page - 1) * PER_LIST : page * PER_LIST]
        pager = [each for each in range(1, last + 1) if each in (1, last) or abs(each - page) <= PAGER_REACH]
        return [
            *map(_product_path, shown),
            *(_address(path, page=page, cart=product) for product in shown),
            *(_address(path, page=each, sort=order) for each in pager),
            *(_address(path, sort=each) for each in ORDERS),
        ]

    def _render(self, title: str, text: str, links: list[str], canonical: str | None) -> bytes:
        menu = ["/", *map(_list_path, self._categories)]
        if canonical:
            head = f'<link rel="canonical" href="{canonical}">'
            menu.append(_address("/account/sign-in", back=canonical))
        else:
            head = '<meta name="robots" content="noindex">'
        return _PAGE.format(title=title, head=head, menu=_items(menu), text=text, links=_items(links)).encode()


def _address(path: str, page: int | str = 1, **parameters: object) -> str:
    """The first page of a list has no number."""
    values = {"page": None if str(page) == "1" else page, **parameters}
    query = urlencode({name: value for name, value in values.items() if value is not None})
    return f"{path}?{query}" if query else path


def _list_path(category: int) -> str:
    return f"/categories/{_slug(category)}"


def _product_path(product: int) -> str:
    return f"/products/{_slug(product)}"


def _slug(number: int) -> str:
    return title_of(number).lower().replace(" ", "-")


def _text(seed: str) -> str:
    return " ".join(Random(seed).choices(WORDS, k=DESCRIPTION_WORDS))


def _items(links: list[str]) -> str:
    return "".join(f'<li><a href="{escape(link)}">More</a></li>' for link in links)
