import re
import sqlite3
from contextlib import closing
from pathlib import Path

import format_1
import pytest
from bad_nights import article, dates_in, tree_of_articles

import crawler.state

pytestmark = pytest.mark.usefixtures("quick_retries")
NO_CHANGES = {"added": 0, "changed": 0, "removed": 0}


@pytest.mark.parametrize("was_killed", [False, True])
def test_format_1_migrates_whole(serve, crawl, tmp_path, was_killed):
    site, state = serve(format_1.pages(2)), tmp_path / "state.db"
    with closing(sqlite3.connect(state)) as db:
        db.executescript(Path(__file__).with_name("format_1.sql").read_text().replace("{origin}", site.origin))
        if was_killed:
            db.executescript("UPDATE crawl SET resumable = 1; UPDATE visits SET run = 3 WHERE rowid % 2")
        dates = dict(db.execute("SELECT loc, lastmod FROM published JOIN visits ON loc = url"))
        unsent = db.execute("SELECT loc FROM unsent").fetchall()
    assert (len(dates), sum(map(bool, dates.values())), len(unsent)) == (12, 8, 6)
    for _ in range(2):
        outcome = crawl(site, state=state, **format_1.OPTIONS)
        assert (outcome.summary.changes, dates_in(tmp_path / "out")) == (NO_CHANGES, dates)
    assert outcome.pages["/file"].entry.images == (site.url + "a.png",)
    assert outcome.pages["/failing"].kept
    assert outcome.pages["/failing"].data == {"length": len(outcome.pages["/failing"].title)}
    with closing(sqlite3.connect(state)) as db:
        assert db.execute("SELECT loc FROM unsent").fetchall() == unsent


@pytest.mark.parametrize("change", [{"exclude": "/none"}, {"user_agent": "other/1"}, {"images": True}])
def test_other_rules_refetch_and_keep_the_dates(serve, crawl, tmp_path, change):
    site, state = serve(tree_of_articles(8)), tmp_path / "state.db"
    crawl(site, state=state)
    site.pages["/p/7"] = article("edited", headers={"ETag": '"two"'})
    crawl(site, state=state)
    dates, site.hits = dates_in(tmp_path / "out"), []
    assert dates[site.url + "p/7"]
    summary = crawl(site, state=state, revisit=50, **change).summary
    assert (summary.changes, summary.trusted, dates_in(tmp_path / "out")) == (NO_CHANGES, 0, dates)
    assert not any("If-None-Match" in hit.headers for hit in site.hits)


def test_no_sql_is_newer_than_sqlite_3_22():
    newer = r"(?i:\biif\(|unixepoch\()|ON CONFLICT|RETURNING"
    newer += r"|\bOVER\b|FILTER \(|NULLS |(DROP|RENAME) COLUMN|\b(TRUE|FALSE|STRICT)\b"
    sources = Path(crawler.state.__file__).parents[1].glob("s[tp]*/*.py")
    assert [source.name for source in sources if re.search(newer, source.read_text())] == []
