"""robots.txt under RFC 9309. Protego matches the rules; the groups are put in the RFC's terms first."""

import re

MAX_ROBOTS_BYTES = 512_000

_AGENT_LINE = re.compile(r"(?i)\s*user[- ]?agent\s*[:\s]\s*(\*(?![^\s#])|[a-z_-]*)").match
_RULE_LINE = re.compile(r"(?i)\s*(?:allow|d[a-z]{5,8})\s*[:\s]").match  # Protego knows the misspellings
_US = "us"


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
        self.has_rules = bool(group_lines)

    def allows(self, url: str) -> bool:
        return not self.has_rules or self._rules.can_fetch(url, _US)
