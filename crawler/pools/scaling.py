"""When another worker process would make a crawl faster."""

from typing import NamedTuple


class Sample(NamedTuple):
    """The clock, and the CPU time used so far, in seconds."""

    time: float
    workers_cpu: float
    own_cpu: float


class Threshold(NamedTuple):
    """What it takes to add a worker. A load is a share of one core."""

    seconds: float  # to measure over
    backlog: int  # queued URLs
    worker_load: float
    most_own_load: float  # a coordinator that is busier could not feed another worker


# The second worker is already forked and costs nothing to wake. A further one costs an interpreter's start-up.
FOR_FORKED_WORKER = Threshold(seconds=0.008, backlog=30, worker_load=0.4, most_own_load=float("inf"))
FOR_NEW_INTERPRETER = Threshold(seconds=0.4, backlog=1000, worker_load=0.75, most_own_load=0.85)


class Scaler:
    """Compares each sample of CPU use with the one before."""

    def __init__(self) -> None:
        self._last = Sample(0.0, 0.0, 0.0)

    def another_would_help(self, now: Sample, workers: int, backlog: int, threshold: Threshold) -> bool:
        elapsed = now.time - self._last.time
        if elapsed < threshold.seconds:
            return False
        worker_load = (now.workers_cpu - self._last.workers_cpu) / elapsed / workers
        own_load = (now.own_cpu - self._last.own_cpu) / elapsed
        self._last = now
        workers_are_behind = backlog > threshold.backlog and worker_load > threshold.worker_load
        return workers_are_behind and own_load < threshold.most_own_load
