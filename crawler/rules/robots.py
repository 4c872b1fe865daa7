"""robots.txt under RFC 9309. Protego matches the rules; the groups are put in the RFC's terms first."""

import re
from collections.abc import Iterator

MAX_ROBOTS_BYTES = 512_000

_AGENT_LINE = re.compile(r"(?i)\s*user[- ]?agent\s*[:\s]\s*(\*(?![^\s#])|[a-z_-]*)").match
_RULE_LINE = re.compile(r"(?i)\s*(?:allow|d[a-z]{5,8})\s*[:\s]").match  # Protego knows the misspellings
_US = "us"
_BAN = re.compile(r"(?i)\s*d[a-z]+\s*[:\s]\s*([^\s#]+)").match
_WORDS = re.compile(r"%.{0,2}|([A-Za-z0-9_-]+)").findall


class Robots:
    def __init__(self, text: str = "", token: str = "") -> None:
        from protego import Protego

        lines, group_lines = [], []
        for line in text.splitlines():
            if agent := _AGENT_LINE(line):
                # Whole tokens only: Protego would let `crawl` address `crawler`.
                line = f"User-agent: { {token: _US, '*': '*'}.get(agent[1].lower(), 'other') }"
            lines.append(line)
            if agent or _RULE_LINE(line):
                group_lines.append(line)
        # Only a rule ends a group's list of agents; for Protego, any other line would too.
        self._rules = Protego.parse("\n".join(group_lines))
        self.delay = Protego.parse("\n".join(lines)).crawl_delay(_US) or 0.0
        self._clues = set(_clues(group_lines))

    def allows(self, url: str) -> bool:
        # Protego takes ten times as long as this look for a sign that some rule could ban the URL.
        may_be_banned = self._clues and ("%" in url or any(map(url.__contains__, self._clues)))
        return not may_be_banned or self._rules.can_fetch(url, _US)


def _clues(lines: list[str]) -> Iterator[str]:
    """For each Disallow that may bind us, a text that every URL it matches must hold."""
    binds = after_agent = False
    for line in lines:
        if is_agent := line.startswith("User-agent: "):
            binds = (binds and after_agent) or not line.endswith("other")
        elif binds and (ban := _BAN(line)):
            yield "" if "//" in ban[1] else max(_WORDS(ban[1]) or [""], key=len)
        after_agent = is_agent
