"""Analyzers that worker processes can import."""

import os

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
