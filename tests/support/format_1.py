"""The site of which tests/state/format_1.sql is the state, as the release with format 1 left it after two runs."""

from bad_nights import article
from loopback import Reply, html

import crawler

PUBLIC = "https://example.com"
OWN_DATE = '<meta property="article:modified_time" content="2024-05-02">'
FILE_DATE = {"Last-Modified": "Tue, 05 Mar 2024 10:00:00 GMT", "ETag": '"one"'}
EDITED = [f"/edited/{number}" for number in range(6)]


class TitleLength(crawler.HtmlAnalyzer):
    def inspect(self, url, tree, found):
        found.data = {"length": len(found.title)}


OPTIONS = {"images": True, "documents": True, "analyzer": TitleLength(), "sort": True, "processes": 0}


def pages(run):
    """In the second run, some pages were edited and one failed."""
    return {
        "/": article("home", "/own", "/file", "/hidden", "/failing", "/paper.pdf", *EDITED),
        "/own": article("own", head=OWN_DATE),
        "/file": html(body='<p>A picture</p><img src="/a.png">', headers=FILE_DATE),
        "/hidden": article("hidden", head='<meta name="robots" content="noindex">'),
        "/failing": article("failing", "/behind") if run == 1 else html(status=500),
        "/behind": article("behind"),
        "/paper.pdf": Reply(b"%PDF-1.4", type="application/pdf"),
        **{path: article(f"{path} {run}") for path in EDITED},
    }
