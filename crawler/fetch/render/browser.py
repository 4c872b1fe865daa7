"""Chromium and its bounded pool of tabs. Whatever crashes or hangs is replaced."""

import asyncio
import os
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.resources import files

from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright

from crawler.errors import FetchError, UsageError
from crawler.fetch.render.tab import Tab
from crawler.options.crawl import CrawlOptions

MOST_TABS = min(16, 4 * (os.cpu_count() or 1))
PAGES_PER_TAB = 200  # Playwright remembers every request of a tab for as long as it lives
_CHORE_SECONDS = 30.0
_WIPE_SECONDS = 5.0
# The headless shells come first: they draw no window around the page, which takes far less CPU.
_PROGRAMS = "chromium-headless-shell chrome-headless-shell chromium chromium-browser google-chrome chrome".split()
_FLAGS = (
    # Tabs get their replies from us. For all else no name or address resolves, and neither does the proxy's.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",
    "--blink-settings=imagesEnabled=false",
)


class Chromium:
    """One browser, started when first needed, that lends out its tabs."""

    def __init__(self, options: CrawlOptions) -> None:
        self._program, self._user_agent = _find_program(options.browser), options.user_agent
        self._script = files(__package__).joinpath("page.js").read_text("utf-8")
        self._driver: Playwright | None = None
        self._launching: asyncio.Task[Browser] | None = None
        self._room = asyncio.Semaphore(MOST_TABS)
        self._idle: list[Tab] = []

    async def running(self) -> Browser:
        launching = self._launching
        if not launching or (launching.done() and not launching.result().is_connected()):
            launching = self._launching = asyncio.create_task(self._launch())
        return await asyncio.shield(launching)  # a launch that is cut short leaves a process behind

    @asynccontextmanager
    async def tab(self) -> AsyncIterator[Tab]:
        async with self._room:
            browser, context = await self.running(), None
            self._idle = [tab for tab in self._idle if tab.context.browser is browser]
            try:
                if self._idle:
                    tab = self._idle.pop()
                    context = tab.context
                else:
                    async with asyncio.timeout(_CHORE_SECONDS):
                        context = await self._new_context(browser)
                        tab = await Tab.open(context)
                yield tab
            except (Error, TimeoutError, FetchError) as error:
                await _discard(browser, context)
                if isinstance(error, FetchError):
                    raise
                raise FetchError("its tab crashed or hung in the browser") from None
            has_popups = len(tab.context.pages) > 1
            if tab.uses < PAGES_PER_TAB and not has_popups and await _wiped(tab):
                self._idle.append(tab)
            else:
                await _discard(browser, context)

    async def close(self) -> None:
        if self._launching:
            with suppress(UsageError, Error):
                await (await self._launching).close()
        if self._driver:
            await self._driver.stop()

    async def _launch(self) -> Browser:
        self._driver = self._driver or await async_playwright().start()
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        try:
            return await self._driver.chromium.launch(
                executable_path=self._program,
                args=_FLAGS,
                chromium_sandbox=not is_root,  # it refuses to start as root otherwise
                handle_sigint=False,
            )
        except Error as error:
            no_sandbox = re.search("No usable sandbox|sandboxing failed", error.message)
            cause = "this system denies it a sandbox" if no_sandbox else error.message.partition("\n")[0]
            raise UsageError(f"--render: {self._program} does not start ({cause}); --browser names another") from None

    async def _new_context(self, browser: Browser) -> BrowserContext:
        context = await browser.new_context(
            user_agent=self._user_agent,
            viewport={"width": 1280, "height": 2000},
            service_workers="block",
            accept_downloads=False,
        )
        await context.add_init_script(self._script)
        return context


def _find_program(named: str | None) -> str:
    if found := next(filter(None, map(shutil.which, [named] if named else _PROGRAMS)), None):
        return found
    if named:
        raise UsageError(f"--browser: {named} is not a program")
    raise UsageError("--render finds no Chromium on PATH: install it (apt install chromium), or name it with --browser")


async def _wiped(tab: Tab) -> bool:
    with suppress(Error, TimeoutError, FetchError):
        async with asyncio.timeout(_WIPE_SECONDS):
            await tab.wipe()
        return True
    return False


async def _discard(browser: Browser, context: BrowserContext | None) -> None:
    """If it cannot even open or close a context, the browser itself is hung."""
    with suppress(Error):
        try:
            async with asyncio.timeout(_CHORE_SECONDS):
                await (context or browser).close()
        except TimeoutError:
            await browser.close()
