"""`--render`: a client that gives each page as its scripts leave it. The browser itself opens no connection."""

from dataclasses import replace

from crawler.errors import FetchError
from crawler.fetch.client import Client, Request, Response
from crawler.fetch.render.browser import Chromium
from crawler.fetch.render.parts import Parts, Supply
from crawler.fetch.render.tab import is_page
from crawler.options.crawl import CrawlOptions


class RenderClient:
    """A client that renders HTML pages. `client` reaches the site, and `outside` the hosts of --render-host."""

    def __init__(self, options: CrawlOptions, client: Client, outside: Client) -> None:
        self._chromium = Chromium(options)
        self._supply = Supply(options, client, outside)

    async def fetch(self, request: Request) -> Response:
        supply = self._supply
        await self._chromium.running()  # a browser that cannot start is reported before any request
        # Never conditional: an unchanged shell says nothing about its routes.
        headers = {name: value for name, value in (request.headers or {}).items() if not name.startswith("If-")}
        shell = await supply.client.fetch(replace(request, headers=headers))
        if not (request.html_only and is_page(shell)):
            return shell
        parts = Parts(supply, request)
        try:
            async with self._chromium.tab() as tab:
                response = await tab.render(request, shell, parts, supply.options.timeout)
        except FetchError:
            await parts.close()
            raise
        await parts.close()
        response.hint = parts.hint
        return response

    async def close(self) -> None:
        await self._chromium.close()
        for client in {self._supply.client, self._supply.outside}:
            await client.close()
