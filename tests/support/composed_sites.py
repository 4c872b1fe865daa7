"""Whole sites made of parts, in one of several templates, with one of several answers for a missing page."""

import random
import re
import time

from loopback import Reply, moved
from site_parts import Part, link, parse, teasers, text, words

TEMPLATES = ("bare", "marked", "unmarked", "related")
MISSING = ("404", "404", "200", "home", "to-home", "to-error")
DEAD_LINKS = ("/old-page", "/gone/too")


class ComposedSite:
    """`answer` serves it, and `faults` compares the listed paths with its pages."""

    def __init__(self, seed, builders, template=None, missing=None):
        chance = random.Random(seed)
        self.template, self.missing = template or chance.choice(TEMPLATES), missing or chance.choice(MISSING)
        self.parts = [Part(f"/{words((seed, at), 1)}", chance) for at in range(len(builders))]
        for part, build in zip(self.parts, builders, strict=True):
            part.form = build.__name__
            build(part)
        self.news = [f"/news/{name}" for name in words("news", 15).split()]
        self.articles = {*self.news, *(path for part in self.parts for path in part.articles)}
        self.pages = {"/", *self.news, *(path for part in self.parts for path in part.pages)}

    def __str__(self):
        return f"{self.template} {self.missing}: " + "; ".join(part.form for part in self.parts)

    def answer(self, hit):
        page = self._page(hit.target)
        if page is None and self.missing == "404":
            return Reply(status=404)
        if page is None and self.missing.startswith("to-") and hit.target != "/error":
            return moved("/" if self.missing == "to-home" else "/error", 302)
        if page is None:
            page = self._page("/") if self.missing == "home" else ("Oops", f"<p>We have no {hit.target} here.</p>")
        return Reply(self._dress(hit.target, *page))

    def faults(self, listed):
        extra = listed - self.pages
        for part in self.parts:
            tolerated = {path for path in extra if re.fullmatch(part.tolerated, path)}
            if len(tolerated) <= part.most_tolerated:
                extra -= tolerated
        if self.template == "related":  # a random box makes a difference, which is enough for some views
            extra &= {*DEAD_LINKS, "/error"}
        faults = {"lost": self.pages - listed, "junk": extra}
        return {kind: (len(paths), sorted(paths, key=len)[:3]) for kind, paths in faults.items() if paths}

    def _page(self, target):
        path, values = parse(target)
        if path == "/":
            entrances = [entrance for part in self.parts for entrance in part.entrances]
            return "Home", text("home") + "".join(map(link, [*entrances, *DEAD_LINKS])) + teasers(self.news)
        if path in self.articles:
            return words(path, 3), text(path)
        try:
            return next((part.route(path, values) for part in self.parts if path.startswith(part.top)), None)
        except ValueError, LookupError:
            return None

    def _dress(self, target, title, body):
        menu = link("/", "Home") + "".join(part.on_each_page(target) for part in self.parts if part.on_each_page)
        footer = f"{text('footer', 30)}<p>© 2025. Served at {time.strftime('%H:%M:%S')}</p>"
        if self.template == "bare":
            page = body + menu
        elif self.template == "marked":
            page = f"<nav>{menu}</nav><main>{body}</main><footer>{footer}</footer>"
        else:
            related = teasers(random.sample(self.news, 3)) * (self.template == "related")
            page = f"<div>{menu}</div><div>{body}</div><div>{related}</div><div>{footer}</div>"
        token = f'<meta name="csrf" content="{random.getrandbits(64):x}">'
        return f"<!doctype html><html><head><title>{title}</title>{token}</head><body>{page}</body></html>"
