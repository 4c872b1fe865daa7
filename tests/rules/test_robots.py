import base64
import json

from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import SHARED, needs_shared

from crawler.rules.robots import Robots
from crawler.urls import normalize


def test_robots_groups_follow_the_rfc():
    def allows(text):
        return Robots(text, "crawler").allows("http://e.com/x")

    assert allows("User-agent: crawl\nDisallow: /")
    assert not allows("User-agent: Crawler/2\nDisallow: /\nUser-agent: *\nAllow: /")
    assert not allows("User-agent: crawler\nCrawl-delay: 1\nUser-agent: b\nDisallow: /x")
    assert allows("User-agent: crawler\nDisallow:\nUser-agent: *\nDisallow: /")
    assert Robots("User-agent: b\nCrawl-delay: 9\nUser-agent: *\nCrawl-delay: 0.5", "crawler").delay == 0.5


pieces = st.lists(st.sampled_from([*"/ab*$?=.;# é", "%61", "%2F", "%C3%A9", "%", "index.html"]), max_size=5).map(
    "".join
)
robots_lines = st.one_of(
    st.sampled_from(["User-agent: *", "User-agent: crawler", "User-agent: b"]),
    st.tuples(st.sampled_from(["Disallow: ", "disalow:/", "Disallow /", "Allow: /"]), pieces).map("".join),
)


@settings(max_examples=1000)
@given(st.lists(robots_lines, max_size=5), st.lists(pieces, min_size=5, max_size=5))
def test_robots_shortcut_agrees_with_protego(lines, paths):
    robots = Robots("\n".join(["User-agent: *", *lines]), "crawler")
    for url in (normalize(f"http://e.com/{path}") for path in paths):
        assert robots.allows(url) == robots._rules.can_fetch(url, "us")


@needs_shared
def test_robots_conformance():
    verdicts = []
    for file in json.loads((SHARED / "data/robotstxt-spec-test/cases.json").read_text()):
        text = base64.b64decode(file["robotstxt_b64"]).decode("utf-8-sig", "replace")
        for case in file["cases"]:
            if case["type"] == "STANDARD" and not case["rfc9309_differs"] and case["url"].startswith("http"):
                allowed = Robots(text, case["useragent"].lower()).allows(normalize(case["url"]))
                verdicts.append(allowed == case["allowed"])
    assert len(verdicts) > 350
    assert verdicts.count(False) <= 1
