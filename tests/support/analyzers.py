"""Analyzers and clients that worker processes can import."""

import os
import signal
import time

import aiohttp
import psutil

import crawler


class Headings(crawler.HtmlAnalyzer):
    def inspect(self, url, tree, found):
        found.data = [os.getpid(), tree.css_first("p").text()]


class Faulty:
    def analyze(self, url, html):
        raise KeyError("analyzer bug")


class Buggy(crawler.HtmlAnalyzer):
    def analyze(self, url, html):
        raise ZeroDivisionError


class Deadly(crawler.HtmlAnalyzer):
    def analyze(self, url, html):
        if url.endswith("/deadly"):
            next(
                parent for parent in psutil.Process().parents() if "distributed.cli.dask_worker" in parent.cmdline()
            ).kill()
            os._exit(1)
        return super().analyze(url, html)


class Environment(crawler.HtmlAnalyzer):
    def inspect(self, url, tree, found):
        found.data = {name: value for name, value in os.environ.items() if name.startswith("MALLOC_")}


class Temperamental(crawler.HtmlAnalyzer):
    """Does to its worker process what the page's path says."""

    def analyze(self, url, html):
        if url.endswith("/crash"):
            os.kill(os.getpid(), signal.SIGKILL)
        if url.endswith("/block"):
            time.sleep(600)
        return super().analyze(url, html)


class SessionClient:
    """What a user would write: aiohttp with its default TLS settings."""

    async def fetch(self, request):
        async with aiohttp.ClientSession() as session, session.get(request.url, allow_redirects=False) as reply:
            return crawler.Response(reply.status, reply.headers, await reply.read())

    async def close(self):
        pass
