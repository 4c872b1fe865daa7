"""When a page in the browser has settled. A look is one check, of at least 50 ms, for whether the page is busy."""

CALM_LOOKS = 2  # in a row, so that a pause between two steps of a script is not taken for the end
MOST_LOOKS = 45  # since the last new part: a clock or a carousel is never calm


class Calm:
    """Counts one page's looks."""

    def __init__(self) -> None:
        self._calm_looks = 0
        self._looks = 0
        self._is_look_stale = False

    def note_request(self, is_new_part: bool) -> None:
        self._calm_looks = 0
        self._is_look_stale = True  # the look under way began before this request
        if is_new_part:
            self._looks = 0

    def note_look(self, was_calm: bool) -> None:
        self._looks += 1
        self._calm_looks = self._calm_looks + 1 if was_calm and not self._is_look_stale else 0
        self._is_look_stale = False

    def has_settled(self, is_short_of_time: bool) -> bool:
        if self._calm_looks >= CALM_LOOKS:
            return True
        if is_short_of_time:  # a restless page is better than a timeout
            return self._looks > CALM_LOOKS
        return self._looks >= MOST_LOOKS
