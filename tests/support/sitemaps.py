"""Small sitemaps and entries that several tests share."""

import asyncio
import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

from loopback import SHARED
from lxml import etree

from crawler import Alternate, Entry, News, Video, build, read
from crawler.options.output import OutputOptions
from crawler.sitemap.write.writer import SitemapWriter

SAMPLES = SHARED / "data" / "sitemaps-crawler-commons"
NS = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
A, B, C = (f"https://example.com/{name}" for name in "abc")


def urlset(*locs):
    return f"<urlset {NS}>\n" + "".join(f"<url><loc>{loc}</loc></url>\n" for loc in locs) + "</urlset>\n"


def index(*locs):
    return f"<sitemapindex {NS}>" + "".join(f"<sitemap><loc>{loc}</loc></sitemap>" for loc in locs) + "</sitemapindex>"


SITE = "https://example.com"
VIDEO = Video(
    f"{SITE}/t.jpg", "Tom & <Jerry>", "Café\nnight", f"{SITE}/v.mp4", "https://player.example/1#t=2", 600,
    "2024-05-06", "2030-01-01T00:00:00Z", 4.5, 12, ("a", "b, c"), True, "IE GB", "allow", False, "Me", f"{SITE}/me",
    "web tv", "deny", False,
)  # fmt: skip
NEWS = News("The Times", "zh-cn", "2024-05-06T07:08:09+02:00", 'It\'s "new"')
FULL = Entry(
    f"{SITE}/a?b=1&c=2", "2024-05-06T07:08:09Z", "daily", 0.8, (f"{SITE}/1.png", "https://cdn.example/2.png"),
    (Alternate("de-CH", f"{SITE}/de"), Alternate("x-default", f"{SITE}/")), (VIDEO,), NEWS,
)  # fmt: skip


def built(records, **options):
    with TemporaryDirectory() as folder:
        return list(read(build(records, folder, **options).files[0]))


def pages(count, padding=""):
    return [Entry(f"{SITE}/{padding}{number}") for number in range(count)]


def write(entries, output, base_url=None, block=1000, excused=None, **options):
    async def job():
        async with SitemapWriter(OutputOptions(output, **options), base_url) as writer:
            for start in range(0, len(entries), block):
                await writer.write(entries[start : start + block])
            await writer.finish(excused)
            return writer.publish()

    return asyncio.run(job())


def content(path):
    data = Path(path).read_bytes()
    return gzip.decompress(data) if str(path).endswith(".gz") else data


def texts(path, tag="loc"):
    return [element.text for element in etree.fromstring(content(path)).iter("{*}" + tag)]


def snapshot(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}
