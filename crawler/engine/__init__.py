"""The crawl itself: frontier, pacing, workers and verdicts."""
