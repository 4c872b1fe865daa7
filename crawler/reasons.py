"""Why a URL is not in the sitemap."""

from enum import StrEnum


class Reason(StrEnum):
    """Why a discovered URL is not in the sitemap."""

    meaning: str

    def __new__(cls, name: str, meaning: str = "") -> Reason:
        member = str.__new__(cls, name)
        member._value_, member.meaning = name, meaning
        return member

    OTHER_SITE = "other-site", "On another site (--subdomains, --host)."
    OUTSIDE_FOLDER = "outside-folder", "Not under the start URL's path."
    EXCLUDED = "excluded", "Matches --exclude, or no --include."
    ROBOTS = "robots-txt", "Banned by robots.txt (--ignore-robots)."
    NOFOLLOW = "nofollow", "Only nofollow links lead to it (--ignore-nofollow)."
    INVALID_URL = "invalid-url", "The link is not a URL."
    TOO_LONG = "url-too-long", "2,048 characters or more."
    TOO_DEEP = "max-depth", "Beyond --max-depth."
    PAGE_LIMIT = "max-pages", "Still queued when --max-pages was reached."
    TIME_LIMIT = "max-time", "Not reached before --max-time was over."
    UNLINKED = "unlinked", "In the previous sitemap, but no page links to it now."
    TRAP = "trap", "Part of a set of URLs in which the crawl kept finding nothing new (--trust)."
    PARAMETER = "parameter", "Not requested: a sample of the URLs with its parameters gave no page (--keep-param)."
    REDIRECT = "redirect", "Redirects to another URL."
    NOT_HTML = "not-html", "Its Content-Type is not HTML."
    MISSING_BODY = "missing-body", "The reply is blank."
    NOINDEX = "noindex", "Marked noindex (--ignore-noindex)."
    CANONICAL = "canonical", "Names another URL as its canonical (--ignore-canonical)."
    DUPLICATE = "duplicate", "Another address of a listed page, with the same content (--trust)."
    VIEW = "view", "A sorted, filtered or empty view, with no content of its own (--keep-param, --trust)."
    NO_LIST = "no-list", "Matches --no-list or no --list-only, or is a start page outside --include."
    BROKEN = "broken", "Answers with a lasting error, such as 404."
    SOFT_404 = "soft-404", "Answers 200, but with what the site says for an address that does not exist (--trust)."
    REDIRECT_LOOP = "redirect-loop", "Its redirects never end."
    UNREACHABLE = "unreachable", "Kept failing: a network fault, a timeout, 408, 429 or 5xx."
    TOO_LARGE = "too-large", "Over 32 MiB after decompression."
    TOO_COMPLEX = "too-complex", "Parsing it takes too much time or memory."


BROKEN_LINKS = frozenset({Reason.BROKEN, Reason.SOFT_404, Reason.REDIRECT_LOOP})
INCOMPLETE = frozenset({Reason.UNREACHABLE, Reason.TOO_LARGE, Reason.TOO_COMPLEX})
NOT_REACHED = frozenset({Reason.UNREACHABLE, Reason.TIME_LIMIT})  # such a URL keeps the entry that it had
FAILURES = BROKEN_LINKS | INCOMPLETE
# A published URL that leaves for one of these is no loss for the guard.
JUNK = frozenset({Reason.DUPLICATE, Reason.VIEW, Reason.PARAMETER, Reason.TRAP})
# The state file keeps these verdicts, so that a later run need not request the URL to judge it.
COPIES = frozenset({Reason.DUPLICATE, Reason.VIEW, Reason.CANONICAL})
# These are the user's choice or a limit. For any other reason, a published URL gets a second look before it leaves.
NEED_NO_SECOND_LOOK = INCOMPLETE | NOT_REACHED | {Reason.NO_LIST, Reason.PAGE_LIMIT, Reason.ROBOTS}
