"""Skip what never pays: the URLs with one set of parameters are requested only if a sample of them gives a page."""

from crawler.judge.addresses import Parameters, is_numbered, is_paging
from crawler.judge.budget import Waiting
from crawler.judge.novelty import Finding

SAMPLE = 100  # URLs; it finds a page that is one in 30 nineteen times out of twenty
SPOT_CHECK = 100  # of the rest, one in so many is requested all the same
FEW_VALUES = 32  # a parameter with no more values than this has each of them tried
ENOUGH_FINDS = 4  # the template of a sign-in or cart page is new once or twice, but not so often
HEAD_START = 2 * ENOUGH_FINDS  # links of a pager that do not wait: it nearly always pays, and waiting idles the network


class ParameterSample:
    """What is known of the URLs in one top folder that have the same parameters."""

    def __init__(self, parameters: Parameters, was_sampled: bool = False) -> None:
        is_pager = all(is_paging(*pair) for pair in parameters)
        self.turn = (len(parameters), not is_pager, not is_numbered(parameters))
        """Pagers go first, or a sorted view would get the credit for the items that they lead to."""
        self.pays = False
        self._head_start = HEAD_START if is_pager and len(parameters) == 1 and not was_sampled else 0
        self._answers = SAMPLE if was_sampled else 0
        self._finds: list[frozenset[int]] = []  # the content that only one of its pages has shown
        self._by_value: dict[str, dict[str, Waiting | None] | None] = {}  # None: tried, or too many values

    @property
    def is_skipped(self) -> bool:
        return self._answers >= SAMPLE and not self.pays and not self._finds

    @property
    def still_needed(self) -> int:
        """How many more answers would make the sample a fair one."""
        return max(0, SAMPLE - self._answers)

    def take_head_start(self) -> bool:
        """Whether one more link may be requested without waiting for its turn."""
        self._head_start -= 1
        return self._head_start >= 0

    def note(self, link: Waiting, parameters: Parameters) -> None:
        """Tells of a link that has begun to wait. Each of a few values is to be tried by the link of lowest rank."""
        for name, value in [*parameters, ("?", link.url.partition("?")[0])]:
            values = self._by_value.setdefault(name, {})
            if values is None:
                continue
            earlier = values.setdefault(value, link)
            if earlier and link < earlier:
                values[value] = link
            if len(values) > FEW_VALUES:
                self._by_value[name] = None

    def take_untried_values(self) -> list[Waiting]:
        links: list[Waiting] = []
        for values in filter(None, self._by_value.values()):
            links += filter(None, values.values())
            values.update(dict.fromkeys(values))
        return links

    def record(self, finding: Finding) -> None:
        """Takes what one of its URLs answered. An error is no answer."""
        self._answers += 1
        self._finds = [rest for find in self._finds if (rest := find - finding.marks)]
        if finding.is_page and finding.new_marks:
            self._finds.append(finding.new_marks)
        self.pays |= finding.proves_parameters or len(self._finds) >= ENOUGH_FINDS

    def end_round(self) -> None:
        """One page with content that no other of the sample repeated is enough."""
        self.pays |= bool(self._finds)
