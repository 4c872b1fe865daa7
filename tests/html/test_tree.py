import pytest

from crawler import HtmlAnalyzer
from crawler.html.tree import flatten


@pytest.mark.parametrize("unit", ["<font size={}><p>", "<div>", "<div></span>", "<B id={}><li>x", "<ul><li>"])
def test_unclosed_tags_are_flattened_and_links_survive(unit):
    page = "".join(unit.format(n) for n in range(40_000)) + '<a href="/end">end</a>'
    assert "<wbr" in flatten(page)
    assert HtmlAnalyzer().analyze("http://e.com/", page).links == ["/end"]


def test_ordinary_markup_is_left_alone():
    page = "<div><p>text<br><b>bold</b><li>item</div>" * 5000
    assert flatten(page) is page
