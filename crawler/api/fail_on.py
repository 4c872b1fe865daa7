"""`fail_on`: findings that fail a run although its sitemap was published."""

from collections.abc import Sequence

from crawler.errors import UsageError
from crawler.reasons import BROKEN_LINKS, Reason
from crawler.results import FailedOn, Summary
from crawler.wording import counted

_BROKEN_LINKS, _REMOVED = "broken-links", "removed"


def check_names(fail_on: Sequence[str]) -> None:
    known = {_BROKEN_LINKS, _REMOVED, *Reason, *(f"{_REMOVED}:{name}" for name in (_BROKEN_LINKS, *Reason))}
    for name in fail_on:
        if name not in known:
            raise UsageError(
                f"--fail-on: expected broken-links, removed, REASON or removed:REASON, not {name!r}; "
                f"the reasons are {', '.join(Reason)}"
            )


def enforce(fail_on: Sequence[str], summary: Summary) -> None:
    """Raises FailedOn if the crawl found any of these."""
    if found := [text for name in dict.fromkeys(fail_on) if (text := _found(name, summary))]:
        raise FailedOn(f"the sitemap was published, but with {' and '.join(found)} (--fail-on)", summary)


def _found(name: str, summary: Summary) -> str | None:
    kind = name.removeprefix(_REMOVED).removeprefix(":")
    reasons = BROKEN_LINKS if kind == _BROKEN_LINKS else frozenset([Reason(kind)] if kind else Reason)
    if name.startswith(_REMOVED):
        count = sum(len(urls) for reason, urls in (summary.removed or {}).items() if reason in reasons)
        text = f"{counted(count, 'URL')} removed" + (f" as {kind}" if kind else "")
    else:
        count = summary.count(reasons)
        text = counted(count, "broken link") if kind == _BROKEN_LINKS else f"{counted(count, 'URL')} left out as {kind}"
    return text if count else None
