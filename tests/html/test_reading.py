"""What counts as a page's content."""

from urllib.parse import urljoin

import pytest

from crawler.html.analyzer import HtmlAnalyzer
from crawler.html.reading import read_content
from crawler.html.tree import parse
from crawler.spill.hashes import RecentSet


def content(target, body):
    url = f"http://site.test{target}"
    return read_content(parse(body), url, "", False, lambda hrefs: [urljoin(url, href) for href in hrefs])


def new_blocks(earlier, later):
    shown = RecentSet()
    shown.update(earlier.with_verbatim([*earlier.blocks, *earlier.teasers]))
    return later.unseen([*later.blocks, *later.teasers], shown)


@pytest.mark.parametrize("source", ["/photo/{}.jpg", "/show.php?t={}", "/show?id=1700000000{}"])
def test_another_image_is_new(source):
    assert new_blocks(*(content(f"/photo/{n}", f'<img src="{source.format(n)}">') for n in (1, 2)))


@pytest.mark.parametrize("source", ["/logo.png?v={}", "/logo.png?170000000{}", "/qr?for=/photo/{}"])
def test_the_same_image_with_a_token_or_an_echo_is_not(source):
    assert not new_blocks(*(content(f"/photo/{n}", f'<img src="{source.format(n)}">') for n in (1, 2)))


def test_a_word_of_the_query_does_not_make_a_text_new():
    body = '<p>Shoes in red and blue</p><a href="/item">Red boots</a>'
    assert not new_blocks(content("/shop", body), content("/shop?colour=red", body))


def test_the_outline_is_blind_to_a_box_of_related_pages_but_not_to_text():
    def page(words, related):
        return content("/a", f'<p>{words}</p><div><a href="/{related}">{related}</a> {len(related)}.50</div>')

    assert page("One", "hat").outline == page("One", "scarf").outline != page("Two", "hat").outline


@pytest.mark.parametrize(
    ("markup", "links"),
    [
        ('<div><template shadowrootmode="open"><a href="/in">x</a></template></div>', ["/in"]),
        (
            '<p><template shadowrootmode=open><p><template shadowrootmode=open><a href="/in"></a></template>',
            ["/in"],
        ),
        ('<template><a href="/unused">x</a></template>', []),
        ('<svg><a href="/new"><text>x</text></a><a xlink:href="/old"><text>x</text></a></svg>', ["/new", "/old"]),
    ],
)
def test_links_in_shadow_roots_and_svg(markup, links):
    assert sorted(HtmlAnalyzer().analyze("http://site.test/", markup).links) == links
