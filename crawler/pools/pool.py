"""What the engine needs from the place where batches run."""

import sys

from crawler.errors import CrawlerError
from crawler.worker.messages import Batch, Visit


class Pool:
    """Runs batches of URLs on workers: in this process, in child processes or on a cluster."""

    @property
    def most_connections(self) -> int:
        """The most batches that may run at once, at least 1. More would run out of file descriptors."""
        return sys.maxsize

    async def visit(self, batch: Batch) -> list[Visit]:
        """Visits for the first so many URLs; none if the batch was lost. The caller queues the rest again."""
        raise NotImplementedError

    def halt(self) -> None:
        """Asks running batches to end early."""

    def tend(self, backlog: int) -> None:
        """Called many times a second with the number of queued URLs."""

    def pids(self) -> list[int]:
        """The workers' process ids on this machine."""
        return []

    def dismiss(self) -> None:
        """No batch is running and none will follow, so the workers may begin to end. `close` is still needed."""

    async def close(self) -> None:
        raise NotImplementedError


class NotPortable(Exception):
    """The user's client or analyzer cannot be rebuilt in another process."""


class CannotStart(CrawlerError):
    """No worker process could be started. The message says why."""
