from contextlib import closing

from crawler.html.content import Content
from crawler.options.crawl import CrawlOptions
from crawler.reasons import Reason
from crawler.sitemap.entry import Alternate, Entry, News, Video
from crawler.state.file import StateFile
from crawler.state.rows import Row
from crawler.worker.messages import Facts, Validators

SITE = "https://example.com/"
EVERYTHING = Facts(
    status=203,
    reason=Reason.REDIRECT,
    detail="it's moved",
    target=SITE + "new",
    noindex="X-Robots-Tag: noindex",
    nofollow="X-Robots-Tag: nofollow",
    lastmod=("2024-03-05", "page"),
    title="Café 日本語",
    size=1234,
    checksum=2**32 - 1,
    digest=77,
    content=Content(1, 11, (2, 3), {4: 5}, [6], [7], [(9, 10)], [8], True, True, True),
    links=f"{SITE}a\nhttps://example.com.test/b\n{SITE}",
    nofollow_links=SITE + "c",
    validators=Validators('"tag"', "Tue, 05 Mar 2024 10:00:00 GMT", "12 ab"),
    sets_cookie=True,
    media=Entry(
        "",
        images=(SITE + "a.png",),
        alternates=(Alternate("de", SITE + "de/"),),
        videos=(Video(SITE + "t.png", "Title", "About", tags=("one", "two")),),
        news=News("Daily", "en", "2024-03-05", "Headline"),
    ),
    data={"words": [1, None]},
)


def test_every_field_of_facts_survives_the_state_file(tmp_path):
    assert [name for name in Facts._fields if getattr(EVERYTHING, name) == getattr(Facts(), name)] == []
    rows = {SITE + "full": Row(EVERYTHING, 5, 4, 3, 2, 1), SITE + "empty": Row(Facts(), 1, 1, 1)}
    with closing(StateFile(str(tmp_path / "state.db"), SITE, CrawlOptions())) as file:
        for url, row in rows.items():
            file.put(url, row)
    with closing(StateFile(str(tmp_path / "state.db"), SITE, CrawlOptions())) as file:
        assert {url: file.row(url) for url in rows} == rows
