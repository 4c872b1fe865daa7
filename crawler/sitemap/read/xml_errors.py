"""libxml2's error messages, in words that say what to change."""

import re

_POSITION = re.compile(r",? line \d+(, column \d+)?")
_PLAIN_WORDS = {
    r"EntityRef: expecting|xmlParseEntityRef: no name": "a bare & must be written &amp;",
    r"Entity '(.*)' not defined": r"XML does not know &\1; so write the character itself, or &amp; for a plain &",
    r"StartTag: invalid element name|Unescaped '<'": "a bare < must be written &lt;",
    r"Opening and ending tag mismatch: (\S+) and (\S+)": r"<\1> is still open where </\2> stands",
    r"Premature end of data in tag (\S+)": r"<\1> is never closed",
    r"Namespace prefix (\S+) .*not defined": r'the prefix \1 is not declared; add xmlns:\1="..." to the root element',
    r"invalid (?:xml)?Char value (\d+)": r"it holds a control character (number \1), which XML forbids",
    r"declaration (?:not at start|allowed only at the start)": "nothing, not even a blank, may precede the declaration",
    r"Extra content at the end": "something follows the root element's end tag",
    r"AttValue: .*expected|Specification mandates value": "an attribute needs a value in quotes",
    r"Attribute (\S+) redefined": r"the attribute \1 is given twice",
    r"Sequence ']]>' not allowed": "]]> must be written ]]&gt;",
    r"Double hyphen within comment": "a comment may not hold --",
    r"CharRef: invalid": "&# must start a character's number, such as &#233;",
    r"Couldn't find end of Start Tag (\S+)": r"the tag <\1 lacks its >",
    r"expected '>'": "a tag lacks its >",
}


def in_plain_words(message: str) -> str:
    """A rarer error keeps libxml2's words."""
    message = " ".join(_POSITION.sub("", message).split())
    for pattern, words in _PLAIN_WORDS.items():
        if found := re.search(pattern, message):
            return found.expand(words)
    return message
