"""robots.txt, read and matched as RFC 9309 says."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter

from crawler.urls import respell, target_of

MAX_ROBOTS_BYTES = 512_000  # the least that the RFC lets a crawler read
_LONGEST_QUOTE = 200  # characters of a rule in a message

_LINE_END = re.compile(r"\r\n?|\n")
_RECORD = re.compile(r"\s*((?:user )?[a-z-]+)(?:\s*:|\s)(.*)", re.IGNORECASE).match  # people forget the colon
# The misspellings that search engines accept too.
_KEYS = {
    **dict.fromkeys(["useragent", "user agent"], "user-agent"),
    **dict.fromkeys(["dissallow", "dissalow", "disalow", "diasllow", "disallaw"], "disallow"),
    **dict.fromkeys(["site-map", "sitemaps"], "sitemap"),
    "crawldelay": "crawl-delay",
}
# `Crawler/2` addresses `crawler`. Digits are part of a name, so `crawler4j` is another bot.
_AGENT = re.compile(r"\*(?!\S)|[\w-]+").match
_SECONDS = re.compile(r"[0-9]+\.?[0-9]*|\.[0-9]+").fullmatch
_UNFINISHED_ESCAPE = re.compile(r"(%[0-9A-Fa-f]?)\Z")


class Robots:
    """The rules of one robots.txt for the crawler named `token`. URLs must be normalized."""

    def __init__(self, text: str = "", token: str = "") -> None:
        records = list(_records(text))
        group = _group_for(token.lower(), records)
        self._rules = _RuleIndex(group.rules)
        self.delay = group.delay
        """The Crawl-delay in seconds, or 0."""
        self.sitemaps = list(dict.fromkeys(value for _, key, value in records if key == "sitemap" and value))
        """The value of each Sitemap line, once. These belong to no group."""

    def allows(self, url: str) -> bool:
        return self.ban(url) is None

    def ban(self, url: str) -> str | None:
        """The line that disallows `url`, as in "robots.txt line 4: Disallow: /drafts/". None if it is allowed."""
        if not self._rules.has_bans:
            return None
        target = target_of(url)
        rule = self._rules.longest_match(_unescape_specials(target) if "%2" in target else target)
        if rule is None or rule.allows or target == "/robots.txt":
            return None
        return f"robots.txt line {rule.line}: Disallow: {rule.quote}"


class _Rule:
    """One Allow or Disallow line. `*` stands for any run of characters, and a final `$` for the end of the URL."""

    __slots__ = ("_ending", "_is_exact", "_middles", "allows", "clue", "line", "quote", "rank", "start")

    def __init__(self, line: int, allows: bool, pattern: str) -> None:
        self.line, self.allows = line, allows
        anchor = "$" if pattern.endswith("$") else ""
        spelled = _spell_like_a_url(pattern.removesuffix(anchor))
        self.quote = (pattern if pattern.isprintable() else spelled + anchor)[:_LONGEST_QUOTE]
        self.rank = (len(spelled + anchor), allows, -line)  # the longest wins, and Allow wins a tie
        parts = [_unescape_specials(part) for part in spelled.split("*")]
        self.start, *self._middles = parts
        self.clue = max(self._middles, key=len, default="")  # text that every matching URL holds
        self._is_exact = bool(anchor) and not self._middles
        self._ending = self._middles.pop() if anchor and self._middles else ""

    def matches(self, target: str) -> bool:
        """For a path and query that begin with `start`. The first place for each part will do, so none is retried."""
        position = len(self.start)
        for middle in self._middles:
            position = target.find(middle, position)
            if position < 0:
                return False
            position += len(middle)
        return position == len(target) if self._is_exact else target.endswith(self._ending, position)


@dataclass(slots=True)
class _Prefix:
    """The rules that begin with the same text, the strongest first, and the longest other prefix of that text."""

    text: str
    rules: list[_Rule]
    shorter: _Prefix | None


class _RuleIndex:
    """Rules sorted by the text before their first `*`, so that a URL meets only those that begin as it does."""

    def __init__(self, rules: list[_Rule]) -> None:
        self.has_bans = not all(rule.allows for rule in rules)
        by_start = defaultdict[str, list[_Rule]](list, {"": []})
        for rule in sorted(rules, key=attrgetter("rank"), reverse=True):
            by_start[rule.start].append(rule)
        self._texts = sorted(by_start)
        self._prefixes: list[_Prefix] = []
        previous = None
        for text in self._texts:
            previous = _Prefix(text, by_start[text], _longest_prefix(text, previous))
            self._prefixes.append(previous)

    def longest_match(self, target: str) -> _Rule | None:
        best = None
        nearest = self._prefixes[bisect_right(self._texts, target) - 1]
        prefix = _longest_prefix(target, nearest)
        while prefix:
            for rule in prefix.rules:
                if rule.clue in target and rule.matches(target):
                    if best is None or rule.rank > best.rank:
                        best = rule
                    break
            prefix = prefix.shorter
        return best


def _longest_prefix(text: str, nearest: _Prefix | None) -> _Prefix | None:
    """Any prefix of `text` is also one of `nearest`, which is the last to sort before it."""
    while nearest and not text.startswith(nearest.text):
        nearest = nearest.shorter
    return nearest


@dataclass
class _Group:
    """All that a file says to one user agent, however many times it names it."""

    rules: list[_Rule] = field(default_factory=list)
    delay: float = 0.0


def _records(text: str) -> Iterator[tuple[int, str, str]]:
    """The number, key and value of each line that has them."""
    text = text.lstrip("\ufeff\ufffd")  # a byte-order mark, whole or damaged
    for number, line in enumerate(_LINE_END.split(text), 1):
        if record := _RECORD(line.partition("#")[0]):
            key = record[1].lower()
            yield number, _KEYS.get(key, key), record[2].strip()


def _group_for(token: str, records: Iterable[tuple[int, str, str]]) -> _Group:
    """What the file says to `token`, or to `*` if it never names `token`."""
    groups: dict[str, _Group] = {}
    ruled: set[str] = set()  # the agents that the next rule binds
    delayed: set[str] = set()  # and the next Crawl-delay, which ends a list of agents only for itself
    after_rule = after_delay = False
    for number, key, value in records:
        if key == "user-agent":
            if after_rule:
                ruled.clear()
            if after_rule or after_delay:
                delayed.clear()
            after_rule = after_delay = False
            agent = found[0].lower() if (found := _AGENT(value)) else None
            if agent and agent in (token, "*"):
                groups.setdefault(agent, _Group())
                ruled.add(agent)
                delayed.add(agent)
        elif key in ("allow", "disallow"):
            after_rule = True
            for name in ruled:
                groups[name].rules += _rules_of(number, key == "allow", value)
        elif key == "crawl-delay":
            after_delay = True
            if _SECONDS(value):
                for name in delayed:
                    groups[name].delay = float(value)
    return groups.get(token) or groups.get("*") or _Group()


def _rules_of(line: int, allows: bool, pattern: str) -> Iterator[_Rule]:
    if pattern:
        yield _Rule(line, allows, pattern)
    folder, slash, name = pattern.rpartition("/")
    if allows and name in ("index.html", "index.htm"):  # search engines take this to allow the folder's own URL too
        yield _Rule(line, allows, f"{folder}{slash}$")


def _spell_like_a_url(pattern: str) -> str:
    """Escaped as a normalized URL is: `%61` becomes `a` and `é` becomes `%C3%A9`, while `%2F` is still no slash."""
    path, mark, query = pattern.partition("?")
    pattern = path + mark + query.replace("'", "%27")  # as browsers send it
    parts = []
    for part in pattern.split("*"):
        text, *unfinished = _UNFINISHED_ESCAPE.split(part)  # `/*%` means any escape, not a percent sign
        parts.append(respell(text) + "".join(unfinished).upper())
    return "*".join(parts)


def _unescape_specials(text: str) -> str:
    """A rule can name `*` and `$` only by their escapes, so either spelling of them matches the other."""
    return text.replace("%2A", "*").replace("%24", "$")
