import pytest

from crawler import HtmlAnalyzer


@pytest.mark.parametrize(
    "markup",
    [
        '<script type="application/ld+json">{"@graph": [{"@type": "Article", "dateModified": "2020-01-02"}]}</script>',
        '<time itemprop="dateModified" datetime="2020-01-02">then</time>',
        '<meta name="DCTERMS.modified" content="2020-01-02">',
    ],
)
def test_a_pages_own_date(markup):
    assert HtmlAnalyzer().analyze("http://e.com/", markup).modified == ["2020-01-02"]
