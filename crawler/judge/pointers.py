"""Where redirects and canonicals lead in the end."""

from typing import NamedTuple

from crawler.judge.jobs import MOST_HOPS
from crawler.reasons import FAILURES, Reason
from crawler.spill.mapping import DiskMap

DEAD_ENDS = FAILURES | {Reason.MISSING_BODY}


class Pointer(NamedTuple):
    """What a URL does in place of being a page: it redirects, names a canonical, or fails."""

    reason: Reason | None = None
    target: str | None = None
    sets_cookie: bool = False


_NOWHERE = Pointer()


class Pointers:
    """The graph of redirects and canonicals. Ordinary pages are not in it, which keeps it small."""

    def __init__(self) -> None:
        self._pointers = DiskMap[Pointer]()

    def __setitem__(self, url: str, pointer: Pointer) -> None:
        self._pointers[url] = pointer

    def __getitem__(self, url: str) -> Pointer:
        return self._pointers.get(url) or _NOWHERE

    def end_of_redirects(self, url: str) -> str:
        return self._way(url, Reason.REDIRECT)[-1]

    def redirects_for_ever(self, url: str) -> bool:
        way = self._way(url, Reason.REDIRECT)
        return way[-1] in way[:-1]

    def cookie_loop(self, url: str) -> tuple[str, ...]:
        """The redirects that lead from `url` back to it, if one of them sets a cookie."""
        way = self._way(url, Reason.REDIRECT)
        leads_back = len(way) > 2 and way[-1] == url
        return tuple(way[:-1]) if leads_back and any(self[step].sets_cookie for step in way) else ()

    def canonical_flaw(self, url: str, canonical: str) -> str | None:
        """Why the canonical that the page at `url` names is void."""
        if self._way(url, Reason.REDIRECT, Reason.CANONICAL)[-1] == url:
            return "it leads back to the page"
        end = self[self.end_of_redirects(canonical)].reason
        if end in DEAD_ENDS or end is Reason.REDIRECT:  # the latter: in a loop, or to no web address
            return "it ends in an error"
        return None

    def close(self) -> None:
        self._pointers.close()

    def _way(self, url: str, *through: Reason) -> list[str]:
        """`url` and where it points, step by step. A ring ends with its first repeated URL."""
        way = [url]
        while len(way) <= 2 * MOST_HOPS:
            reason, target, _ = self[way[-1]]
            if reason not in through or not target:
                break
            way.append(target)
            if target in way[:-1]:
                break
        return way
