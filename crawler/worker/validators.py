"""Conditional requests: which validators are safe to keep, and when a 304 can be believed."""

import re

from zlib_ng.zlib_ng import crc32

from crawler.fetch.client import Response
from crawler.rules.directives import header_links
from crawler.worker.messages import Validators
from crawler.worker.page_rules import Directives

# Apache adds the coding to an ETag when it compresses, and then does not know that tag again.
_CODING_SUFFIX = re.compile(r'-(?:gzip|br|deflate|zstd)(?="$)')


def validators_of(url: str, response: Response, said: Directives) -> Validators | None:
    """None where a 304 could make a wrong result last."""
    headers = response.headers
    etag, modified = headers.get("ETag", ""), headers.get("Last-Modified", "")
    if not (etag or modified) or not (etag + modified).isascii():
        return None
    if response.may_be_cut or said.can_expire:
        return None
    if modified == headers.get("Date"):  # a second change within the same second would hide behind it for good
        return None
    # A 304 need not repeat these headers, so it could not show that they are gone.
    names_another = said.canonical not in (None, url) and "canonical" in "".join(headers.getall("Link", []))
    if names_another or ((said.noindex or said.nofollow) and "X-Robots-Tag" in headers):
        return None
    return Validators(etag, modified, " ".join(sorted(_directives_in(response))))


def conditions_of(validators: Validators) -> dict[str, str]:
    """The headers of a conditional request."""
    tags = dict.fromkeys([validators.etag, _CODING_SUFFIX.sub("", validators.etag)])
    pairs = (("If-None-Match", ", ".join(tags)), ("If-Modified-Since", validators.last_modified))
    return {name: value for name, value in pairs if value}


def brings_new_directives(not_modified: Response, validators: Validators) -> bool:
    """Whether a 304 has rules that the stored reply lacked. A header that it leaves out stays as it was (RFC 9111)."""
    return not _directives_in(not_modified).issubset(validators.directives.split())


def _directives_in(response: Response) -> set[str]:
    headers = response.headers
    lines = [*headers.getall("X-Robots-Tag", []), *headers.getall("Refresh", [])]
    lines += [
        f"{href} {sorted(relations)} {language}"
        for href, relations, language in header_links(headers.getall("Link", []))
    ]
    return {f"{crc32(ascii(line).encode()):x}" for line in lines}
