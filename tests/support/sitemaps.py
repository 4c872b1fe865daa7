"""Small sitemaps and entries that several tests share."""

from tempfile import TemporaryDirectory

from loopback import SHARED

from crawler import Alternate, Entry, News, Video, build, read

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
