"""The closing summary of a crawl."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, fields
from typing import Any
lazy import json

from crawler.cli.terminal import say
from crawler.reasons import FAILURES, Reason
from crawler.results import Page, Summary
from crawler.wording import counted

_SHOWN = 3  # examples of each kind
_PATTERNS_SHOWN = 10
_INDENT = " " * 13
_FOR_PROGRESS = ("queued", "errors_so_far", "growing")


def show_summary(summary: Summary, as_json: bool) -> None:
    if as_json:
        print(json.dumps(as_dict(summary), indent=2))
    elif summary.crawled:
        for line in _lines(summary):
            say(line)
    for hint in summary.hints:
        say(f"Hint: {hint}")
    if summary.sitemap_urls and not as_json:
        say("Add to robots.txt:")
        for url in summary.sitemap_urls:
            say(f"  Sitemap: {url}")


def as_dict(summary: Summary) -> dict[str, object]:
    values = {each.name: getattr(summary, each.name) for each in fields(summary) if each.name not in _FOR_PROGRESS}
    values["patterns"] = list(map(asdict, summary.patterns))
    examples = {"examples": examples_of(summary.examples), "kept_examples": _briefly(summary.kept_examples)}
    return values | examples | {"failed": summary.failed, "complete": summary.complete}


def examples_of(examples: Mapping[Any, list[Page]]) -> dict[str, object]:
    return {kind: _briefly(few) for kind, few in examples.items()}


def _briefly(pages: list[Page]) -> list[dict[str, object]]:
    return [{name: getattr(page, name) for name in ("url", "source", "status", "target", "detail")} for page in pages]


def _lines(summary: Summary) -> Iterator[str]:
    yield (
        f"Crawled {counted(summary.crawled, 'page')} in {summary.seconds:.1f} s"
        f" ({summary.crawled / summary.seconds:,.0f} pages/s, {summary.memory / 1e6:,.0f} MB of memory)."
    )
    yield from _not_listed(summary)
    if summary.kept:
        yield f"Kept {counted(summary.kept, 'URL')} from an earlier run; they fail for now:"
        yield from (_INDENT + _failure(page) for page in summary.kept_examples[:_SHOWN])
    if summary.trusted:
        yield f"Took {counted(summary.trusted, 'page')} on trust from earlier runs, without a request."
    yield from _changes(summary)
    if summary.submitted is not None:
        yield f"Submitted {counted(summary.submitted, 'URL')} to IndexNow."
    if summary.files and not summary.error:
        shards = f" and {counted(len(summary.files) - 1, 'more file')}" if len(summary.files) > 1 else ""
        yield f"Listed {counted(summary.listed, 'URL')} in {summary.files[0]}{shards}."
    for name, count in summary.sections.items():
        yield f"{count:>9,}  {f'in the section {name}' if name else 'in no section'}"


def _not_listed(summary: Summary) -> Iterator[str]:
    if summary.skipped:
        yield "Not listed:"
    for reason, count in sorted(summary.skipped.items(), key=lambda item: (item[0] in FAILURES, -item[1])):
        yield f"{count:>9,}  {reason:<15} {reason.meaning}"
        examples = summary.examples[reason][:_SHOWN]
        if reason in FAILURES:
            yield from (_INDENT + _failure(page) for page in examples)
        elif reason in (Reason.ROBOTS, Reason.NOINDEX):  # one example for each rule, so that it says whose it is
            yield from {page.detail: f"{_INDENT}{page.url}: {page.detail}" for page in examples}.values()
        patterns = [pattern for pattern in summary.patterns if pattern.reason is reason]
        for pattern in patterns[:_PATTERNS_SHOWN]:
            yield f"{_INDENT}{pattern.count:,} in {pattern.name}, such as {pattern.example} ({pattern.option})"
        if patterns[_PATTERNS_SHOWN:]:
            yield f"{_INDENT}and {counted(len(patterns) - _PATTERNS_SHOWN, 'more pattern')}; --report has them all"


def _changes(summary: Summary) -> Iterator[str]:
    if summary.changes:
        yield "Since the last run: {added:,} added, {changed:,} changed, {removed:,} removed.".format(**summary.changes)
    if summary.added is None or summary.removed is None:
        return
    removed = sum(map(len, summary.removed.values()))
    if summary.added or removed or not summary.changes:
        would = "would be " if summary.error else ""
        yield f"Against the previous sitemap: {len(summary.added):,} {would}added, {removed:,} {would}removed."
    groups = {f"removed: {reason}": urls for reason, urls in summary.removed.items()}
    for label, urls in ({"added": summary.added} | groups).items():
        if urls:
            yield f"{len(urls):>9,}  {label}"
            yield from (_INDENT + url for url in urls[:_SHOWN])


def _failure(page: Page) -> str:
    return f"{page.url}: {page.detail}" + (f" (linked from {page.source})" if page.source else "")
