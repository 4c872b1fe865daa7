import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler import HtmlAnalyzer
from crawler.html.tree import flatten, hrefs_of, parse


@pytest.mark.parametrize("unit", ["<font size={}><p>", "<div>", "<div></span>", "<B id={}><li>x", "<ul><li>"])
def test_unclosed_tags_are_flattened_and_links_survive(unit):
    page = "".join(unit.format(n) for n in range(40_000)) + '<a href="/end">end</a>'
    assert "<wbr" in flatten(page)
    assert HtmlAnalyzer().analyze("http://e.com/", page).links == ["/end"]


def test_ordinary_markup_is_left_alone():
    page = "<div><p>text<br><b>bold</b><li>item</div>" * 5000
    assert flatten(page) is page


@given(st.lists(st.sampled_from(["href=/{}", "xlink:href=/{}", "id=a{}", "href", "href=''"])))
def test_hrefs_keep_their_order_among_anchors_that_have_none(attributes):
    anchors = "".join(f"<a {attribute.format(number)}></a>" for number, attribute in enumerate(attributes))
    nodes = parse(f"<svg>{anchors}</svg>").tags("a")
    assert hrefs_of(nodes) == [f"/{number}" for number, each in enumerate(attributes) if each == "href=/{}"]
    assert hrefs_of(nodes, "xlink:href") == [f"/{number}" for number, each in enumerate(attributes) if "/" in each]
