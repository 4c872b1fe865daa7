"""The closing summary of a crawl."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from crawler.cli.terminal import say
from crawler.results import FAILURES, Page, Reason, Summary
from crawler.wording import counted

_SHOWN = 3


def show_summary(summary: Summary, as_json: bool) -> None:
    if as_json:
        import json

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
    values = {each.name: getattr(summary, each.name) for each in fields(summary) if each.name != "queued"}
    examples = {"examples": examples_of(summary.examples), "kept_examples": _briefly(summary.kept_examples)}
    return values | examples | {"failed": summary.failed, "complete": summary.complete}


def examples_of(examples: Mapping[Any, list[Page]]) -> dict[str, object]:
    return {kind: _briefly(few) for kind, few in examples.items()}


def _briefly(pages: list[Page]) -> list[dict[str, object]]:
    return [{name: getattr(page, name) for name in ("url", "source", "status", "target", "detail")} for page in pages]


def _lines(summary: Summary) -> list[str]:
    lines = [
        f"Crawled {counted(summary.crawled, 'page')} in {summary.seconds:.1f} s"
        f" ({summary.crawled / summary.seconds:,.0f} pages/s, {summary.memory / 1e6:,.0f} MB of memory)."
    ]
    if summary.skipped:
        lines.append("Not listed:")
    for reason, count in sorted(summary.skipped.items(), key=lambda item: (item[0] in FAILURES, -item[1])):
        lines.append(f"{count:>9,}  {reason:<15} {reason.meaning}")
        if reason in FAILURES:
            lines += [f"{'':13}{_failure(page)}" for page in summary.examples[reason][:_SHOWN]]
        elif reason is Reason.TRAP:
            lines += [f"{'':13}{pattern}" for pattern in list(summary.traps)[:10]]
    if summary.kept:
        lines.append(f"Kept {counted(summary.kept, 'URL')} from an earlier run; they fail for now:")
        lines += [f"{'':13}{_failure(page)}" for page in summary.kept_examples[:_SHOWN]]
    if summary.changes:
        lines.append(
            "Since the last run: {added:,} added, {changed:,} changed, {removed:,} removed.".format(**summary.changes)
        )
    if summary.submitted is not None:
        lines.append(f"Submitted {counted(summary.submitted, 'URL')} to IndexNow.")
    if summary.files:
        shards = f" and {counted(len(summary.files) - 1, 'more file')}" if len(summary.files) > 1 else ""
        lines.append(f"Listed {counted(summary.listed, 'URL')} in {summary.files[0]}{shards}.")
    return lines


def _failure(page: Page) -> str:
    return f"{page.url}: {page.detail}" + (f" (linked from {page.source})" if page.source else "")
