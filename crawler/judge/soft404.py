"""Soft 404s: pages that say what the site says for an address that we made up."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from crawler.html.content import SUBSTANTIAL
from crawler.judge.addresses import Addresses, stem_of
from crawler.judge.jobs import START
from crawler.judge.records import Record
from crawler.rules.masking import words_in_address, words_of
from crawler.urls import origin_of, target_of

MADE_UP_NAME = "crawler-soft404-probe"  # so that a webmaster can tell from the server's log what it is for
_NUMBERED_FOLDERS = re.compile(r"(?:[^/]*\d[^/]*/)+$")


def folder_to_probe(url: str) -> str:
    """The folder that `url` lies in. One with a number is passed over: `/product/7/any-words` is often product 7."""
    path = target_of(url).partition("?")[0].rstrip("/")
    return origin_of(url) + _NUMBERED_FOLDERS.sub("", path[: path.rfind("/") + 1] or "/")


class Answer(NamedTuple):
    """What one part of a site says for an address that does not exist."""

    under: str
    """The start of the URLs that it applies to."""
    gists: tuple[int, int]
    title_words: frozenset[bytes]
    real_pages: frozenset[str]
    """The stems of pages that say the same by right, such as the home page that is shown for every address."""


class Soft404s:
    """The answers that made-up addresses got, and the pages that match them."""

    def __init__(self, addresses: Addresses) -> None:
        self._addresses = addresses
        self._answers: list[Answer] = []
        self.saw_shell = False
        """The site gives an empty shell for every address, so nothing can be told without a browser."""

    def __len__(self) -> int:
        return len(self._answers)

    @property
    def title_words(self) -> frozenset[bytes] | None:
        """The words that the title of each soft 404 has."""
        return frozenset.intersection(*(answer.title_words for answer in self._answers)) if self._answers else None

    def learn(self, folder: str, probe: Record, home: Record | None, scope_folder: str) -> None:
        """`probe` is the page at which a made-up address in `folder` ended, and `home` that at which the folder did."""
        content = probe.content
        if content is None:
            return
        is_home = bool(home and home.content and home.content.digest == content.digest)
        is_app = is_home and content.has_scripts and sum(content.blocks.values()) < SUBSTANTIAL
        if content.is_shell or is_app:
            self.saw_shell = True
            return
        if is_home and not content.has_text:
            return
        canonical = probe.target if probe.target != probe.url else None
        real_pages = [*_folders_down_to(folder), canonical, home.url if home else None]
        top_folder = "/".join(folder.split("/")[: scope_folder.count("/") + 1]).rstrip("/") + "/"
        title_words = frozenset(words_of(probe.title)) - words_in_address(probe.url)
        stems = frozenset(map(stem_of, filter(None, real_pages)))
        self._answers.append(Answer(min(folder, top_folder), content.gists, title_words, stems))

    def needs_content(self, record: Record) -> bool:
        """Whether a page that has not been read may match."""
        return any(answer.title_words.issubset(words_of(record.title)) for answer in self._answers_for(record))

    def matches(self, record: Record) -> bool:
        if not self._answers or record.content is None or self._addresses.is_trusted(record.url):
            return False
        whole, by_words = record.content.gists
        matching = [
            answer for answer in self._answers_for(record) if answer.gists[0] == whole or answer.gists[1] == by_words
        ]
        return bool(matching) and not any(stem_of(record.url) in answer.real_pages for answer in matching)

    def _answers_for(self, record: Record) -> list[Answer]:
        if record.found_in == START:
            return []
        return [answer for answer in self._answers if record.url.startswith(answer.under)]


def _folders_down_to(folder: str) -> Iterable[str]:
    return (folder[: found.end()] for found in re.finditer("/", folder) if found.end() > len(origin_of(folder)))
