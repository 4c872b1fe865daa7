"""Estimates a host's capacity: the requests at once beyond which more only wait.

Up to the capacity, reply times do not depend on the requests at once. Beyond it they grow in proportion (Little's
law). That bent line is fitted to the rounds for each candidate capacity, and the better it fits, the likelier the
candidate. No single round is the baseline, so one that was lucky or unlucky is outweighed.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

from crawler.engine.pacing.rounds import Estimate, Timing

CANDIDATES = (*(1.5 * 1.07**step for step in range(60)), math.inf)  # 7% apart, to well above any window
UNLIMITED_ODDS = 4  # before any evidence; these odds keep chance from ending the climb on a large host
SHARPNESS = 8  # of the bend: with uneven pages, a queue starts to form a little below the capacity
SLOPE = 1.1  # a little above proportion, since a wait adds more to the mean logarithm than to the mean

# Where the misses took this share of the time in so many rounds, the overall time tells only the luck of the cache.
DOMINANT_MISSES, RECENT = 0.75, 2

Point = tuple[float, Estimate]  # the requests at once, and the reply time


class Capacity:
    """What some rounds say about the capacity."""

    def __init__(self, timings: Sequence[Timing]) -> None:
        self._overall = [(each.at_once, each.overall) for each in timings]
        self._overall_misfits = _misfits(self._overall)
        # A cache's hits hide the queue at the backend, so the misses get a fit of their own.
        misses = [(each.at_once, each.misses) for each in timings if each.misses]
        self._fits = [_misfits(misses)] if misses else []
        only_misses_tell = all(each.misses and each.misses_share > DOMINANT_MISSES for each in timings[-RECENT:])
        if not only_misses_tell:
            self._fits.append(self._overall_misfits)

    def quantile(self, chance: float) -> float:
        """The number that the capacity lies below with this chance, by the more cautious fit."""
        return min(_quantile(misfits, chance) for misfits in self._fits)

    def surprise(self, last: int) -> float:
        """How much better the fit is, in chi-squared, if the `last` rounds are taken to be of another host."""
        apart = min(_misfits(self._overall[:-last])) + min(_misfits(self._overall[-last:]))
        return min(self._overall_misfits) - apart


def _misfits(points: Sequence[Point]) -> list[float]:
    """Chi-squared for each candidate, with the unloaded reply time that suits it best."""
    by_level = defaultdict[int, list[Estimate]](list)
    for at_once, estimate in points:
        by_level[round(2 * at_once)].append(estimate)
    # Each point, less a candidate's slowdown, is an estimate of the unloaded time. The misfit is their scatter.
    weights, scatter_within = 0.0, 0.0
    sums = squares = [0.0] * len(CANDIDATES)
    for halves, estimates in by_level.items():
        weight = sum(each.weight for each in estimates)
        mean = sum(each.weight * each.value for each in estimates) / weight
        scatter_within += sum(each.weight * (each.value - mean) ** 2 for each in estimates)
        unloaded = [mean - slowdown for slowdown in _slowdowns(halves / 2)]
        sums = [total + weight * each for total, each in zip(sums, unloaded, strict=True)]
        squares = [total + weight * each * each for total, each in zip(squares, unloaded, strict=True)]
        weights += weight
    return [scatter_within + square - total * total / weights for total, square in zip(sums, squares, strict=True)]


@cache
def _slowdowns(at_once: float) -> list[float]:
    """For each candidate, what so many requests at once add to the logarithm of the reply time."""
    return [SLOPE * math.log1p((at_once / capacity) ** SHARPNESS) / SHARPNESS for capacity in CANDIDATES]


def _quantile(misfits: Sequence[float], chance: float) -> float:
    best = min(misfits)
    likelihoods = [math.exp((best - misfit) / 2) for misfit in misfits]
    likelihoods[-1] *= UNLIMITED_ODDS * len(CANDIDATES)
    running = list(accumulate(likelihoods))
    return CANDIDATES[bisect_left(running, chance * running[-1])]
