"""The guard, which keeps the previous sitemap when the new one has lost too many of its URLs."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable

from crawler.errors import OutputError
from crawler.sitemap.write.sections import REST, Sections
from crawler.spill.packed_set import PackedSet

# In a small section, a few pages that were deleted on purpose are a large share.
LEAST_SECTION_LOSS = 10

Excused = Callable[[str], bool]


class GuardRefusal(OutputError):
    """The new sitemap lacks too many URLs of the previous one, which was kept."""


class Guard:
    """Compares the URLs of a run with those of the previous sitemap. New URLs do not make up for lost ones.

    `previous` reads the previous URLs, in blocks. They count for the section that they would be in today.
    """

    def __init__(self, previous: Callable[[], AsyncIterator[list[str]]], sections: Sections) -> None:
        self._previous, self._sections = previous, sections
        self._listed = PackedSet()
        self._before = 0
        self._lost = Counter[str]()
        self._examples: dict[str, str] = {}

    def note(self, locs: Iterable[str]) -> None:
        """Takes URLs of the new sitemap."""
        self._listed.update(locs)

    async def count_losses(self, excused: Excused | None) -> None:
        async for locs in self._previous():
            self._before += len(locs)
            lost = [loc for loc in self._listed.absent(locs) if not (excused and excused(loc))]
            for section, own in self._sections.split(lost, lost):
                self._lost[section] += len(own)
                self._examples.setdefault(section, own[0])

    async def enforce(self, max_loss: float) -> None:
        """Raises GuardRefusal if the whole, or one section, lost more than `max_loss` percent."""

        def refuse_too_many(what: str, lost: int, before: int, example: str) -> None:
            if lost * 100 > before * max_loss:
                raise GuardRefusal(
                    f"{what} would lose {lost:,} of its {before:,} URLs, such as {example}, so the previous sitemap "
                    f"was kept; if that is right, add --force or raise --max-loss (now {max_loss:g}%)"
                )

        if self._lost:
            refuse_too_many("the sitemap", self._lost.total(), self._before, min(self._examples.values()))
        at_risk = {section: lost for section, lost in self._lost.items() if lost >= LEAST_SECTION_LOSS}
        if self._sections.names and at_risk:
            sizes = await self._previous_sizes()
            for section, lost in at_risk.items():
                what = "the part outside the sections" if section == REST else f"the section {section}"
                refuse_too_many(what, lost, sizes[section], self._examples[section])

    async def _previous_sizes(self) -> Counter[str]:
        sizes = Counter[str]()
        async for locs in self._previous():
            sizes.update({section: len(own) for section, own in self._sections.split(locs, locs)})
        return sizes
