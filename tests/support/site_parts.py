"""Parts of sites, honest and endless, each in many forms. A part knows which of its URLs are pages."""

import base64
import random
import re
from dataclasses import dataclass, field
from datetime import date, timedelta
from urllib.parse import parse_qsl, quote, urlencode

SYLLABLES = "ba co di fu ga he ji ko lu ma ne po ri su ta vo".split()
MONTHS = [
    "January February March April May June July August September October November December".split(),
    "styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik listopad grudzień".split(),
    "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь".split(),
    [f"{month}月" for month in range(1, 13)],
]


def words(seed, count):
    chance = random.Random(str(seed))
    return " ".join("".join(chance.choices(SYLLABLES, k=5)) for _ in range(count))


def text(seed, count=40):
    return f"<p>{words(('text', seed), count)}</p>"


def link(target, label="link"):
    return f'<a href="{target.replace("&", "&amp;")}">{label}</a> '


def with_query(path, values):
    return f"{path}?{urlencode(sorted(values.items()))}" if values else path


@dataclass
class Part:
    """`route` takes a path and its parameters, and gives a title and a body, or None for no page."""

    top: str
    chance: random.Random
    entrances: list = field(default_factory=list)
    pages: set = field(default_factory=set)
    tolerated: str = "(?!)"
    """A regular expression for URLs that may be listed or not."""
    most_tolerated: int = 0
    form: str = ""
    """The choices that were made, for a failed test to show."""
    articles: set = field(default_factory=set)
    route: object = None
    on_each_page: object = None
    """Gives a link for the site's template from the address of the page that shows it."""

    def choose(self, *options):
        choice = self.chance.choice(options)
        self.form += f" {choice!r}"[:24]
        return choice

    def add_articles(self, count):
        paths = [f"{self.top}-item/{number}" for number in range(count)]
        self.articles.update(paths)
        self.pages.update(paths)
        return paths

    def enter_at(self, target):
        self.entrances.append(target)
        self.pages.add(target)


def teasers(paths):
    return "".join(f"<div>{link(path, f'{words(path, 3)} rot')}<span>{len(path) * 7}.50</span></div>" for path in paths)


def pager(part):
    """A list whose pager may go on past its end, and may be sorted."""
    items, top = part.add_articles(part.choose(31, 42, 50)), part.top + part.choose("", "/7")
    name = part.choose("page", "p", "start", "sida", "o", "/page/", "/", "/strana-")
    past_the_end = part.choose("empty", "empty", "last", "first", "missing")
    ahead, counts, sorts = part.choose(1, 5), part.choose(False, True), part.choose((), ("price", "name"))
    intro = part.choose("", text(top))
    step, last = 10 if name in ("start", "o") else 1, -(-len(items) // 10)

    def address(number, values):
        if number == 1:
            return with_query(top, values)
        if "/" in name:
            return with_query(f"{top}{name}{number}", values)
        return with_query(top, {**values, name: (number - 1) * 10 if step > 1 else number})

    def route(path, values):
        if "/" in name:
            number = 1 if path == top else int(path.removeprefix(top + name))
        elif path == top:
            number = int(values.pop(name, 0)) // 10 + 1 if step > 1 else int(values.pop(name, 1))
        else:
            return None
        shown = number if number <= last else {"last": last, "first": 1}.get(past_the_end, number)
        stock = sorted(items, key=lambda item: words((item, values), 1)) if values else items
        found = stock[shown * 10 - 10 : shown * 10]
        if not found and past_the_end == "missing":
            return None
        body = f"<h1>{words(top, 2)}</h1>{intro}" + (teasers(found) or "<p>Sorry, there is nothing here.</p>")
        if counts:
            body += f"<p>Showing {shown * 10 - 9}-{shown * 10 - 10 + len(found)} of {len(items)}</p>"
        near = range(max(1, number - ahead), number + ahead + 1)
        body += "<div>" + "".join(link(address(each, values), each) for each in near) + "</div>"
        body += "".join(link(address(number, {"order": way}), f"By {way}") for way in sorts)
        return f"{words(top, 2)}, page {number}", body

    part.enter_at(top)
    part.pages.update(address(number, {}) for number in range(2, last + 1))
    part.route = route


def calendar(part):
    """Months without end, a few of which have an event. Each may link to its days."""
    top, names = part.top, part.choose(*MONTHS)
    spelling = part.choose("?y={}&m={}", "?date={}-{:02}", "/{}/{:02}/", "/{}-{:02}")
    has_days, has_grid = part.choose(False, True), part.choose(False, True)
    start = 2025 * 12 + 3
    events = dict(zip((start - 7, start, start + 2, start + 14), part.add_articles(4), strict=True))

    def address(month):
        return top + spelling.format(month // 12, month % 12 + 1)

    def route(path, values):
        year, month, *day = map(
            int, re.findall(r"\d+", path.removeprefix(top) + " ".join(values.values())) or (2025, 4)
        )
        now, title = year * 12 + month - 1, f"{names[month - 1]} {year}"
        if day:
            return (
                f"{day[0]} {title}",
                f"<h1>{day[0]} {title}</h1><p>Nothing is planned.</p>{link(address(now), title)}",
            )
        joint = "&d=" if "?" in spelling else "" if spelling.endswith("/") else "/"
        days = [link(f"{address(now)}{joint}{day}", day) if has_days else day for day in range(1, 29)]
        cells = [""] * date(year, month, 1).weekday() + days
        grid = "".join("<tr>" * (at % 7 == 0) + f"<td>{cell}" for at, cell in enumerate(cells))
        body = f"<h1>{title}</h1>" + f"<table>{grid}</table>" * (has_grid or has_days)
        body += teasers([events[now]]) if now in events else "<p>No events this month.</p>"
        return title, body + "".join(link(address(now + way), names[(now + way) % 12]) for way in (-1, 1))

    part.enter_at(top)
    part.tolerated, part.most_tolerated, part.route = re.escape(top) + r"[/?].*", 8, route


def filters(part):
    """Filters that combine, with a pager."""
    items, top = part.add_articles(60), part.top
    facets = {"farbe": ["rot", "blau", "gelb"], "marke": ["acme", "bolt"], "groesse": ["38", "40", "42"]}
    facets |= {"ansicht": ["liste", "raster"], "preis": ["0-20", "20-50"]}
    is_coded, counts, chips = part.choose(False, True), part.choose(False, True), part.choose(False, True)
    codes = {name: list(map(str, range(len(values)))) if is_coded else values for name, values in facets.items()}

    intro = part.choose("", f"<p>Alles in rot, blau und gelb, nach Marke oder Preis. {words(top, 30)}</p>")

    def stock(chosen):
        filtering = [pair for pair in chosen.items() if pair[0] != "ansicht"]
        return [
            item
            for item in items
            if all(random.Random(item + name).choice(codes[name]) == code for name, code in filtering)
        ]

    def route(path, chosen):
        if path != top:
            return None
        number = int(chosen.pop("page", 1))
        found = stock(chosen)
        body = intro + f"<p>{len(found)} Artikel</p>" * counts
        labels = [facets[name][codes[name].index(code)] for name, code in chosen.items()]
        body += "".join(f"<div>Filter: {label}</div>" for label in labels) * chips
        body += teasers(found[number * 12 - 12 : number * 12]) or "<p>Leider nichts gefunden.</p>"
        for name, values in facets.items():
            for code, value in zip(codes[name], values, strict=True):
                count = f" ({len(stock({**chosen, name: code}))})" * counts
                body += link(with_query(top, {**chosen, name: code}), value + count)
        body += link(with_query(top, {**chosen, "page": number + 1}), "Weiter") * (len(found) > number * 12)
        return "Laden", body

    part.enter_at(top)
    part.pages.update(f"{top}?page={number}" for number in range(2, 6))
    part.route = route


def tokens(part):
    """Each link has a new token."""
    top, spelling = part.top, part.choose("{top}/{name}?k={token}", "{top}/{name}?r={number}", "{top}/{token}/{name}")
    names = words(top, 12).split()

    def address(name):
        token, number = f"{random.getrandbits(64):016x}", random.randrange(10**6)
        return spelling.format(top=top, name=name, token=token, number=number)

    def route(path, _):
        at = names.index(path.rpartition("/")[2])
        return names[at], text((top, at)) + "".join(link(address(names[(at + step) % 12])) for step in (1, 5))

    part.entrances.append(address(names[0]))
    part.tolerated, part.most_tolerated, part.route = re.escape(top) + "/.*", 12, route


def return_address(part):
    """Each page links to a form with its own address, and so does the form."""
    top, name = part.top, part.choose("?next=", "?zurueck=", "/referer/")
    is_coded = "/" in name or part.choose(False, True)

    def on_each_page(target):
        value = base64.urlsafe_b64encode(target.encode()).decode() if is_coded else target
        return link(top + name + quote(value, safe=""), "Sign in")

    part.on_each_page = on_each_page
    part.route = lambda *_: ("Sign in", "<h1>Sign in</h1><form><p>Name <input></p><p>Password <input></p></form>")
    part.tolerated, part.most_tolerated = re.escape(top) + ".*", 2


def numbered_pages(part):
    """One script shows every page, perhaps under one title, and says "not found" with status 200."""
    script, count = f"{part.top}/index.php", part.choose(8, 150)
    name, length, has_titles = part.choose("id", "p", "page", "artikel"), part.choose(3, 40), part.choose(False, True)
    dead, has_print = part.choose(0, 3), part.choose(False, True)

    def route(path, values):
        if path != script:
            return None
        if not values:
            return "Club", text(script) + "".join(link(f"{script}?{name}={n}") for n in range(count + dead))
        number = int(values[name])
        if number >= count:
            return "Club", f"<p>There is no article {number}.</p>"
        body = text((script, number), length) + link(f"{script}?{name}={number}&print=1", "Print") * has_print
        return words((script, number), 2) if has_titles else "Club", body

    part.enter_at(script)
    part.pages.update(f"{script}?{name}={number}" for number in range(count))
    part.route = route


def wiki(part):
    top, names = part.top, words(part.top, part.choose(6, 60)).split()
    is_pretty = part.choose(False, True)

    def address(name):
        return f"{top}/wiki/{name}" if is_pretty else f"{top}/w.php?title={name}"

    def route(path, values):
        name = values.get("title") or path.removeprefix(f"{top}/wiki/")
        at = names.index(name)
        tabs = "".join(link(f"{top}/w.php?title={name}&{tab}", "Tab") for tab in ("action=edit", "printable=yes"))
        if "action" in values:
            return "Editing", f"<h1>Editing</h1><p>You must sign in to edit this page.</p>{tabs}"
        others = "".join(link(address(other), other) for other in names[at + 1 : at + 4])
        return name, f"<h1>{name}</h1>{text(name)}{others}{tabs}"

    part.enter_at(address(names[0]))
    part.pages.update(map(address, names))
    part.tolerated, part.most_tolerated, part.route = re.escape(top) + r"/w\.php.*action=edit", 1, route


def forum(part):
    """Topics of a few pages, where each post has an address of its own."""
    top, topics, length = part.top, part.choose(4, 40), part.choose(4, 30)

    def address(topic, start):
        return f"{top}/topic.php?t={topic}" + f"&start={start}" * bool(start)

    def starts(topic):
        return range(0, topic % 3 * 3 + 1, 3)

    def route(path, values):
        if path == top:
            return "Forum", "".join(link(address(topic, 0), words((top, topic), 3)) for topic in range(topics))
        if path == f"{top}/reply.php":
            return "Reply", "<p>You must sign in to reply.</p>"
        topic, post = divmod(int(values["post"]), 100) if "post" in values else (int(values["t"]), 0)
        start = int(values.get("start", post // 3 * 3))
        posts = range(start, min(start + 3, starts(topic)[-1] + 1))
        body = "".join(text((topic, n), length) + link(f"{top}/topic.php?post={topic * 100 + n}", "#") for n in posts)
        body += "".join(link(address(topic, each), each // 3 + 1) for each in starts(topic))
        return words((top, topic), 3), body + link(f"{top}/reply.php?t={topic}", "Reply")

    part.enter_at(top)
    part.pages.update(address(topic, start) for topic in range(topics) for start in starts(topic))
    part.tolerated, part.most_tolerated, part.route = re.escape(top) + r"/reply\.php.*", 1, route


def gallery(part):
    """A chain of pages that differ only in one image."""
    top, count = part.top, part.choose(20, 400)
    page = part.choose("?photo={}", "?page={}", "/{}")
    image = part.choose("/img/{}.jpg", "/img.php?id={}", "/img/{:032x}.jpg", "/img?id=17000000{:05}")

    def route(path, values):
        number = int("".join(values.values()) or path.removeprefix(f"{top}/"))
        source = image.format(number * 0xABCDEF123 if "x" in image else number)
        onward = link(top + page.format(number + 1), "Next") * (number < count)
        return ("Gallery", f'<p>Photo {number} of {count}</p><img src="{source}">{onward}') if number <= count else None

    part.enter_at(top + page.format(1))
    part.pages.update(top + page.format(number) for number in range(1, count + 1))
    part.route = route


def manual(part):
    """Many versions of a manual, nearly all of whose pages are the same in each."""
    top, versions = part.top, [f"1.{minor}" for minor in range(part.choose(3, 12))]
    names, is_chain = words(top, 60).split(), part.choose(False, True)

    def route(path, _):
        if path == top:
            return "Manuals", "".join(link(f"{top}/{version}/{names[0]}", version) for version in versions)
        version, name = path.removeprefix(f"{top}/").split("/")
        at = names.index(name)
        onward = names[at + 1 : at + 2] if is_chain else names[at * 4 + 1 : at * 4 + 5]
        return f"{name} ({version})", text(name) + "".join(link(each, each) for each in onward)

    part.enter_at(top)
    part.pages.update(f"{top}/{version}/{name}" for version in versions for name in names)
    part.route = route


def archive(part):
    """Years, months and days that have only links, or a chain of days of which few have an article."""
    top, is_chain, gap = part.top, part.choose(False, True), part.choose(1, 9, 40)
    days = [date(2020, 1, 1) + timedelta(n) for n in range(200 if gap == 1 else 700)]
    found = dict(zip(days[::gap], part.add_articles(len(days[::gap])), strict=True))
    paths = {f"{top}/{day:%Y/%m/%d}": day for day in days}

    def route(path, _):
        if day := paths.get(path):
            has_next = is_chain and day != days[-1]
            body = teasers([found[day]]) if day in found else "<p>Nothing was posted.</p>"
            return f"{day:%d %B %Y}", body + link(f"{top}/{day + timedelta(1):%Y/%m/%d}", "Next") * has_next
        below = sorted({"/".join(each.split("/")[: path.count("/") + 2]) for each in paths if each.startswith(path)})
        return (f"Archive {path}", "".join(link(each, each.rpartition("/")[2]) for each in below)) if below else None

    part.enter_at(next(iter(paths)) if is_chain else top)
    part.pages.update(path for path, day in paths.items() if day in found)
    part.tolerated, part.most_tolerated, part.route = re.escape(top) + "/.*", 1000, route


def tabs(part):
    """Of the values of one parameter, only one gives a page, perhaps on few of the products."""
    top, names = part.top, words(part.top, part.choose(10, 120)).split()
    reviewed = names[:: part.choose(1, 5)]

    def route(path, values):
        if path == top:
            return "Products", teasers(f"{top}/{name}" for name in names)
        name = names[names.index(path.removeprefix(f"{top}/"))]
        is_review = values.get("tab") == "reviews" and name in reviewed
        body = text(name) + text((name, "review"), 25) * is_review
        return name, body + "".join(link(f"{path}?tab={tab}", tab) for tab in ("reviews", "share", "compare"))

    part.enter_at(top)
    part.pages.update(f"{top}/{name}" for name in names)
    part.pages.update(f"{top}/{name}?tab=reviews" for name in reviewed)
    part.route = route


def blog(part):
    """One script, whose lists show whole posts."""
    script, count = f"{part.top}/index.php", part.choose(6, 22)
    name, has_titles, label = part.choose("id", "entry"), part.choose(False, True), part.choose("link", "")

    def post(number):
        heading = link(f"{script}?{name}={number}", label or words((script, number), 2))
        return f"<h2>{heading}</h2>{text((script, number))}"

    def route(path, values):
        if path != script:
            return None
        if name in values:
            return words((script, int(values[name])), 2) if has_titles else "Blog", post(int(values[name]))
        first = int(values.get("skip", 0))
        older = link(f"{script}?skip={first + 4}", "Older") * (first + 4 < count)
        return "Blog", "".join(map(post, range(first, min(count, first + 4)))) + older

    part.enter_at(script)
    part.pages.update(f"{script}?{name}={number}" for number in range(count))
    part.pages.update(f"{script}?skip={first}" for first in range(4, count, 4))
    part.route = route


def cursor(part):
    """A pager that names the last item shown, or that hands on the default order."""
    items, top, intro = part.add_articles(41), part.top, part.choose("", text(part.top))
    starts = range(10, 41, 10)
    spelling = part.choose("?after={name}", "?order=date&page={number}")
    onward = {top + spelling.format(name=words((top, at), 1), number=at // 10 + 1): at for at in starts}
    addresses = [top, *onward]

    def route(path, values):
        start = 0 if values in ({}, {"order": "date"}) else onward[with_query(path, values)]
        links = "".join(link(each, "More") for each in addresses[start // 10 + 1 :][:1]) + link(f"{top}?order=date")
        return ("News", intro + teasers(items[start : start + 10]) + links) if path == top else None

    part.enter_at(top)
    part.pages.update(onward)
    part.route = route


def parse(target):
    path, _, query = target.partition("?")
    return path, dict(parse_qsl(query))


PARTS = [pager, calendar, filters, tokens, return_address, numbered_pages, wiki, forum, gallery, manual, archive, tabs]
PARTS += [blog, cursor]
