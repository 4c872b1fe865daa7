"""Keeps the summary up to date, and tells the listeners about each page."""

import logging
import math
import os
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

import psutil

from crawler import events as on
from crawler.results import FAILURES, Page, Reason, Summary
from crawler.worker.messages import Visit

log = logging.getLogger("crawler")

EXAMPLES = 5
_MOST_PATTERNS = 100
_STEPS = 32  # latency buckets for each doubling
_WITH_OWN_EVENT = {Reason.MISSING_BODY: on.MissingBody, Reason.NOT_HTML: on.WrongContentType}


class Tally:
    def __init__(self, summary: Summary, events: on.Events) -> None:
        self.summary, self._events = summary, events
        self._started, self._own_cpu = time.monotonic(), time.process_time()
        self._latencies: Counter[int] = Counter()
        self._worker_cpu: dict[int, float] = {}

    def requests(self, urls: list[str], visits: list[Visit]) -> None:
        summary, logs = self.summary, log.isEnabledFor(logging.INFO)
        summary.requests += len(visits)
        for url, visit in zip(urls, visits, strict=False):
            summary.bytes += visit.size
            self._latencies[int(math.log2(visit.seconds * 1e6 + 1) * _STEPS)] += 1
            if visit.hint:
                summary.hints[:] = list(dict.fromkeys(summary.hints + visit.hint.splitlines()))[:10]
            if logs:
                log.info("%s %s (%s)", visit.status or "---", url, visit.detail or f"{visit.seconds * 1000:.0f} ms")

    def page(self, page: Page) -> None:
        summary, emit, reason = self.summary, self._events.emit, page.reason
        if page.size and reason is not Reason.REDIRECT:
            emit(on.PageCrawled, page)
        if on.LinkFound in self._events.handlers:
            for link in page.links:
                emit(on.LinkFound, page, link)
        if reason is None:
            summary.listed += 1
            if page.status not in (200, 304):
                summary.kept += 1
                if summary.kept <= EXAMPLES:
                    summary.kept_examples.append(_example(page))
            emit(on.Listed, page)
            return
        summary.skipped[reason] = count = summary.skipped.get(reason, 0) + 1
        if count <= EXAMPLES:
            summary.examples.setdefault(reason, []).append(_example(page))
        if reason is Reason.TRAP:
            pattern = page.detail if page.detail in summary.traps or len(summary.traps) < _MOST_PATTERNS else "others"
            summary.traps[pattern] = summary.traps.get(pattern, 0) + 1
        summary.limit_reached |= reason in (Reason.PAGE_LIMIT, Reason.TOO_DEEP)
        if reason in _WITH_OWN_EVENT:
            emit(_WITH_OWN_EVENT[reason], page)
        emit(on.Failed if reason in FAILURES else on.Skipped, page)

    def measure(self, pids: list[int]) -> None:
        summary, memory = self.summary, 0
        for pid in (os.getpid(), *pids):
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                memory += process.memory_info().rss
                if pid in pids:
                    self._worker_cpu[pid] = sum(process.cpu_times()[:2])
        summary.memory = max(summary.memory, memory)
        summary.processes = max(summary.processes, len(pids))
        summary.seconds = time.monotonic() - self._started
        summary.cpu_seconds = time.process_time() - self._own_cpu + sum(self._worker_cpu.values())
        buckets = sorted(self._latencies)
        totals = list(accumulate(self._latencies[bucket] for bucket in buckets))
        for percent in (50, 90, 99) if buckets else ():
            bucket = next(b for b, total in zip(buckets, totals, strict=True) if total >= totals[-1] * percent / 100)
            summary.latency[f"p{percent}"] = round(2 ** ((bucket + 0.5) / _STEPS) / 1e6, 6)


def _example(page: Page) -> Page:
    return replace(page, link_lines="", data=None)
