"""Our schema rules against the published XSDs and sample files."""

import copy
import csv
from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import SHARED, needs_shared
from lxml import etree
from sitemaps import NS, SAMPLES

import crawler

pytestmark = needs_shared

PAGE = "https://example.com/page"
URLSET = f"""<urlset {NS} xmlns:i="http://www.google.com/schemas/sitemap-image/1.1"
 xmlns:v="http://www.google.com/schemas/sitemap-video/1.1" xmlns:n="http://www.google.com/schemas/sitemap-news/0.9"
 xmlns:x="http://www.w3.org/1999/xhtml"><url>
<loc>{PAGE}</loc><lastmod>2024-05-06</lastmod><changefreq>daily</changefreq><priority>0.5</priority>
<x:link rel="alternate" hreflang="en" href="{PAGE}"/>
<i:image><i:loc>{PAGE}.png</i:loc><i:caption>c</i:caption><i:geo_location>g</i:geo_location><i:title>t</i:title>
 <i:license>{PAGE}</i:license></i:image>
<n:news><n:publication><n:name>n</n:name><n:language>en</n:language></n:publication><n:access>Subscription</n:access>
 <n:genres>Blog, OpEd</n:genres><n:publication_date>2024-05-06</n:publication_date><n:title>t</n:title>
 <n:keywords>k</n:keywords><n:stock_tickers>A:B</n:stock_tickers></n:news>
<v:video><v:thumbnail_loc>{PAGE}.png</v:thumbnail_loc><v:title>t</v:title><v:description>d</v:description>
 <v:content_loc>{PAGE}.mp4</v:content_loc><v:player_loc allow_embed="yes" autoplay="a">{PAGE}.swf</v:player_loc>
 <v:duration>5</v:duration><v:expiration_date>2024-05-06</v:expiration_date><v:rating>4.5</v:rating>
 <v:content_segment_loc duration="5">{PAGE}.ts</v:content_segment_loc><v:view_count>5</v:view_count>
 <v:publication_date>2024-05-06</v:publication_date><v:tag>t</v:tag><v:category>c</v:category>
 <v:family_friendly>yes</v:family_friendly><v:restriction relationship="allow">IE GB</v:restriction>
 <v:gallery_loc title="t">{PAGE}</v:gallery_loc><v:price currency="EUR" type="rent" resolution="hd">1</v:price>
 <v:requires_subscription>no</v:requires_subscription><v:uploader info="{PAGE}">u</v:uploader>
 <v:tvshow><v:show_title>s</v:show_title><v:video_type>full</v:video_type><v:episode_title>e</v:episode_title>
  <v:season_number>1</v:season_number><v:episode_number>1</v:episode_number>
  <v:premier_date>2024-05-06</v:premier_date></v:tvshow>
 <v:platform relationship="deny">web tv</v:platform><v:live>no</v:live><v:id type="url">i</v:id></v:video>
</url></urlset>"""
INDEX = f"<sitemapindex {NS}><sitemap><loc>{PAGE}</loc><lastmod>2024-05-06</lastmod></sitemap></sitemapindex>"
VALUES = [
    *("", " ", "x", "x" * 101, "x" * 257, "x" * 2049, " " * 100 + "x", "0", "1", "-1", "+1", "1.5", "5.1", "1e-1"),
    *("0,5", "28800", "28801", "nan", "٣", ".", "yes", " yes", "yEs", "Daily", " daily", "en", " en", "EN", "en_US"),
    *("allow", " allow", "IE", "IE ", "ie", "web", "web  tv", "2024", "2024-02-30"),
    *(" 2024-05-06 ", "2024-05-06\xa0"),
    *("2024-05-06T07:08Z", "2024-05-06T07:08:09", "2024-05-06T07:08:09+02:00", "2024-05-06T07:08:09+15:00"),
    *("http://a.b", f"{PAGE}?a[]=1", f"{PAGE}%zz", f"{PAGE}#a#b", f" {PAGE}2 ", PAGE + "x" * 2030),
]  # fmt: skip


@cache
def schema_for(source):
    return etree.XMLSchema(file=str(SHARED / "data/xsd" / ("siteindex.xsd" if source is INDEX else "all-urlset.xsd")))


def mutate(element, how, value, other):
    parent = element.getparent()
    if how == "text":
        element.text = value
    elif how == "attribute":
        names = element.keys()
        element.set(names[len(value) % len(names)] if names else "extra", value)
    elif how == "no attributes":
        element.attrib.clear()
    elif parent is None:
        element.tag = etree.QName(element).localname
    elif how == "delete":
        parent.remove(element)
    elif how == "repeat":
        element.addnext(copy.deepcopy(element))
    elif how == "to the end":
        parent.append(element)
    elif how == "rename":
        element.tag = other.tag
    elif how == "adopt":
        element.append(copy.deepcopy(other))


def assert_agreement(source, root, path):
    """Whatever the XSD rejects, we do. What it accepts we fault only for rules that no XSD can or does state."""
    path.write_bytes(etree.tostring(root))
    findings = list(crawler.check(path, follow=False))
    schema = schema_for(source)
    if not schema.validate(etree.parse(path)):
        assert findings, schema.error_log
    else:
        beyond_xsd = (
            "link>",
            "only one <n:news>",
            "filled in",
            "license>",
            "_loc> ",
            "premier_date",
            "not allowed here",
        )
        assert not [f for f in findings if f.rule == "schema" and not any(part in f.message for part in beyond_xsd)]


def test_the_unchanged_documents_are_valid_for_both(tmp_path):
    for source in (URLSET, INDEX):
        (tmp_path / "sitemap.xml").write_text(source)
        assert schema_for(source).validate(etree.fromstring(source))
        assert list(crawler.check(tmp_path, follow=False)) == []


HOWS = ["text", "text", "attribute", "no attributes", "delete", "repeat", "to the end", "rename", "adopt"]


@settings(max_examples=700)
@given(st.sampled_from([URLSET] * 5 + [INDEX]), st.randoms(use_true_random=False), st.integers(1, 2))
def test_mutated_documents_get_the_verdict_of_the_xsd(tmp_path_factory, source, random, count):
    root = etree.fromstring(source)
    for _ in range(count):
        elements = list(root.iter())
        mutate(random.choice(elements), random.choice(HOWS), random.choice(VALUES), random.choice(elements))
    assert_agreement(source, root, tmp_path_factory.getbasetemp() / "mutated.xml")


def test_the_samples_that_break_the_protocol_are_rejected():
    rows = list(csv.DictReader((SAMPLES / "EXPECTED.tsv").read_text().splitlines(), delimiter="\t"))
    rejected = {row["file"] for row in rows if list(crawler.check(SAMPLES / row["file"], follow=False))}
    # These two only use extensions for which no XSD was loaded, as the protocol allows.
    lawful = {"extension/pagemaps-sitemap.xml", "extension/sitemap-mobile.xml"}
    assert rejected == {row["file"] for row in rows if row["xsd"] == "invalid"} - lawful
