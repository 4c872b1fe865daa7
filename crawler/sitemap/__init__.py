"""Writing, reading and checking sitemaps. Knows nothing about crawling."""
