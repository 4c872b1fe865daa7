"""Prints a sitemap's URLs with ultimate-sitemap-parser."""

import sys

from usp.fetch_parse import SitemapFetcher

sys.stdout.writelines(page.url + "\n" for page in SitemapFetcher(sys.argv[1], recursion_level=0).sitemap().all_pages())
