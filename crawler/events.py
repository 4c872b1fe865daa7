"""What a crawl tells its listeners. An event that nobody listens to is never made."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from dataclasses import dataclass
from inspect import isawaitable
from typing import Any, Protocol

from crawler.errors import UsageError
from crawler.results import Page, Summary


@dataclass(slots=True)
class Started:
    """Before the first request. The summary is kept up to date from here on."""

    summary: Summary


@dataclass(slots=True)
class LinkFound:
    """One link of a page that was read."""

    page: Page
    link: str


@dataclass(slots=True)
class PageEvent:
    """An event about one URL."""

    page: Page


class PageCrawled(PageEvent):
    """An HTML page was read, whether it is listed or not."""


class Listed(PageEvent):
    """The URL goes into the sitemap. Every discovered URL gets exactly one of Listed, Skipped and Failed."""


class Skipped(PageEvent):
    """A rule left the URL out."""


class Failed(PageEvent):
    """The URL is broken, unreachable or past a limit."""


class MissingBody(PageEvent):
    """The reply was blank. Skipped follows."""


class WrongContentType(PageEvent):
    """The reply was not HTML. Skipped follows."""


@dataclass(slots=True)
class Finishing:
    """Every URL has its verdict and some are listed: the time to publish. An error here fails the run."""

    summary: Summary


@dataclass(slots=True)
class Finished:
    """The last event, also of a run that failed or was interrupted: see `summary.error`."""

    summary: Summary


_KINDS = (Started, LinkFound, *PageEvent.__subclasses__(), Finishing, Finished)


class Events:
    """Handlers run one at a time, in order. The crawl waits for slow ones, and stops if one raises."""

    def __init__(self, tasks: asyncio.TaskGroup, resources: AsyncExitStack) -> None:
        self.resources = resources
        """Whatever is entered here is closed when the crawl has ended, in any way."""
        self.handlers: dict[type, list[Callable[[Any], object]]] = {}
        self.reads_links = False
        """Whether any handler may look at a page's links."""
        self._tasks, self._running = tasks, set[asyncio.Task[None]]()
        self._outbox: deque[object] = deque()
        self._delivering = asyncio.Lock()

    def on[E](self, kind: type[E], handler: Callable[[E], object], *, reads_links: bool = True) -> None:
        """`handler` may be plain or async. The crawl is quicker if none needs `Page.links`."""
        if kind not in _KINDS or not callable(handler):
            raise UsageError(f"expected an event class and a function, not {kind!r} and {handler!r}")
        self.handlers.setdefault(kind, []).append(handler)
        self.reads_links |= reads_links and issubclass(kind, LinkFound | PageEvent)

    def run_beside(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Starts a task that lives at most as long as the crawl, and whose failure stops it."""
        task = self._tasks.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    def cancel_tasks(self) -> None:
        for task in self._running:
            task.cancel()

    def emit(self, kind: Callable[..., object], *fields: object) -> None:
        if kind in self.handlers:
            self._outbox.append(kind(*fields))

    async def deliver(self) -> None:
        async with self._delivering:
            while self._outbox:
                event = self._outbox.popleft()
                for handler in self.handlers[type(event)]:
                    outcome = handler(event)
                    if outcome is not None and isawaitable(outcome):
                        await outcome

    def drop_undelivered(self) -> None:
        self._outbox.clear()


class Extension(Protocol):
    """Anything that listens to a crawl, as the sitemap writer and the reports do."""

    def attach(self, events: Events) -> None:
        """Called once for each crawl, before Started."""
