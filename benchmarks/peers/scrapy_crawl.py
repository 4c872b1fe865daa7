"""Crawls with Scrapy and prints how many HTML pages it read."""

import sys

from scrapy import Spider
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor

START, CONCURRENCY = sys.argv[1], int(sys.argv[2])
LINKS = LinkExtractor(allow_domains=[START.split("/")[2]])


class Site(Spider):
    name = "site"
    start_urls = (START,)
    allowed_domains = ("127.0.0.1",)
    pages = 0

    def parse(self, response):
        if isinstance(response, HtmlResponse):
            Site.pages += 1
            yield from response.follow_all(LINKS.extract_links(response))


process = CrawlerProcess(
    {
        "CONCURRENT_REQUESTS": CONCURRENCY,
        "CONCURRENT_REQUESTS_PER_DOMAIN": CONCURRENCY,
        "DOWNLOAD_DELAY": 0,
        "ROBOTSTXT_OBEY": True,
        "COOKIES_ENABLED": False,
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
)
process.crawl(Site)
process.start()
print(Site.pages)
