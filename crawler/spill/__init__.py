"""Queues, maps and sets that overflow to disk, so that a large crawl stays small in memory."""
