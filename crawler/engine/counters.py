"""Keeps the summary up to date. Nothing that the crawl decides depends on it."""

import logging
import math
import os
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

import psutil

from crawler.judge.addresses import shape_of
from crawler.judge.records import Record
from crawler.reasons import FAILURES, Reason
from crawler.results import Page, Pattern, Summary
from crawler.urls import target_of
from crawler.worker.messages import Visit

log = logging.getLogger("crawler")

EXAMPLES = 5
MOST_HINTS = 10
MOST_PATTERNS = 100  # for each reason; the rest are counted under OTHERS
OTHERS = "others"
_LIMITS = (Reason.PAGE_LIMIT, Reason.TOO_DEEP, Reason.TIME_LIMIT)
_STEPS = 32  # latency buckets for each doubling
_LONG_RUN = 10.0  # seconds, after which a person may wonder what the crawl is busy with
_SHAPES_SAMPLED = 32  # one URL of each of the latest batches


class Counters:
    """The figures of one crawl."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self.started = time.monotonic()
        self.listed = self.crawled = 0
        """Copies that no handler can change."""
        self._own_cpu = time.process_time()
        self._latencies = Counter[int]()
        self._worker_cpu: dict[int, float] = {}
        self._patterns: dict[Reason, dict[str, Pattern]] = {}
        self._latest_urls: list[str] = []

    def count_requests(self, urls: list[str], visits: list[Visit]) -> None:
        summary, logs = self.summary, log.isEnabledFor(logging.INFO)
        summary.requests += len(visits)
        self._latest_urls += urls[:1]
        for url, visit in zip(urls, visits, strict=False):
            facts = visit.facts
            summary.bytes += facts.size
            self._latencies[int(math.log2(max(0.0, visit.waited) * 1e6 + 1) * _STEPS)] += 1
            if visit.hint:
                summary.hints[:] = list(dict.fromkeys(summary.hints + visit.hint.splitlines()))[:MOST_HINTS]
            if logs:
                outcome = facts.detail if facts.reason else f"{visit.seconds * 1000:.0f} ms"
                log.info("%s %s (%s)", facts.status or "---", url, outcome)

    def count_answer(self, record: Record) -> None:
        if record.size or record.reason is None:
            self.crawled += 1
            self.summary.crawled += 1
        elif record.reason in FAILURES:
            self.summary.errors_so_far += 1

    def count_verdict(self, page: Page, record: Record | None) -> None:
        summary, reason = self.summary, page.reason
        if reason is None:
            self.listed += 1
            summary.listed += 1
            if page.kept:
                summary.kept += 1
                if summary.kept <= EXAMPLES:
                    summary.kept_examples.append(_example(page))
            elif record and (record.trusted or record.reason is Reason.TIME_LIMIT):
                summary.trusted += 1
            return
        summary.skipped[reason] = count = summary.skipped.get(reason, 0) + 1
        if count <= EXAMPLES:
            summary.examples.setdefault(reason, []).append(_example(page))
        summary.limit_reached |= reason in _LIMITS

    def count_in_pattern(self, pattern: Pattern, page: Page) -> str:
        """Returns the name under which it was counted."""
        known = self._patterns.setdefault(pattern.reason, {})
        if pattern.name not in known and len(known) >= MOST_PATTERNS:
            pattern = replace(pattern, name=OTHERS, option="--trust GLOB")
        pattern = known.setdefault(pattern.name, pattern)
        pattern.count += 1
        pattern.requests += page.status is not None
        return pattern.name

    def close_patterns(self) -> None:
        patterns = [pattern for known in self._patterns.values() for pattern in known.values()]
        self.summary.patterns = sorted(patterns, key=lambda pattern: (-pattern.count, pattern.name))
        self.summary.traps = {each.name: each.count for each in self.summary.patterns if each.reason is Reason.TRAP}

    def measure(self, pids: list[int]) -> None:
        """Brings the time, memory and latency up to date."""
        summary, memory = self.summary, 0
        for pid in (os.getpid(), *pids):
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                memory += process.memory_info().rss
                if pid in pids:
                    self._worker_cpu[pid] = sum(process.cpu_times()[:2])
        summary.memory = max(summary.memory, memory)
        summary.processes = max(summary.processes, len(pids))
        summary.seconds = time.monotonic() - self.started
        summary.cpu_seconds = time.process_time() - self._own_cpu + sum(self._worker_cpu.values())
        summary.latency = self._percentiles()
        self._latest_urls = self._latest_urls[-_SHAPES_SAMPLED:]
        if len(self._latest_urls) == _SHAPES_SAMPLED and summary.seconds > _LONG_RUN:
            shape, count = Counter(map(shape_of, self._latest_urls)).most_common(1)[0]
            summary.growing = target_of(shape) if 2 * count > _SHAPES_SAMPLED else ""

    def _percentiles(self) -> dict[str, float]:
        buckets = sorted(self._latencies)
        totals = list(accumulate(self._latencies[bucket] for bucket in buckets))
        percentiles = {}
        for percent in (50, 90, 99) if buckets else ():
            needed = totals[-1] * percent / 100
            bucket = next(bucket for bucket, total in zip(buckets, totals, strict=True) if total >= needed)
            percentiles[f"p{percent}"] = round(2 ** ((bucket + 0.5) / _STEPS) / 1e6, 6)
        return percentiles


def _example(page: Page) -> Page:
    return replace(page, link_lines="", data=None)
