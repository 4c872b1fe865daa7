"""How an option is declared and checked."""

import math
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self
lazy from difflib import get_close_matches

from crawler.errors import UsageError
lazy from crawler.urls import authority_of, normalize, without_password  # --help does without the URL parser


class About(NamedTuple):
    """What the command line needs to offer an option. A tuple default makes it repeatable, a bool a switch."""

    help: str
    group: str
    metavar: str
    parse: Callable[[Any], Any] | None
    short: str
    envvar: str | None


def option[T](
    default: T,
    help: str,
    group: str,
    metavar: str = "",
    parse: Callable[[Any], Any] | None = None,
    *,
    short: str = "",
    envvar: str | None = None,
    secret: bool = False,
    positional: bool = False,
) -> T:
    """`parse` takes a typed string or a Python value, raises ValueError, and must accept its own result."""
    about = About(help, group, metavar, parse, short, envvar)
    return field(default=default, repr=not secret, kw_only=not positional, metadata={"about": about})


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass
class OptionSet:
    """Checks and converts every field on construction."""

    def __post_init__(self) -> None:
        for each in fields(self):
            about, value = each.metadata.get("about"), getattr(self, each.name)
            if about is None:
                continue
            if value is None:
                value = (about.envvar and os.environ.get(about.envvar)) or each.default
            try:
                setattr(self, each.name, value if value is each.default else _convert(value, each.default, about))
            except (ValueError, TypeError) as error:
                raise UsageError(f"{flag_of(each.name)}: {error}") from None

    @classmethod
    def names(cls, without: Collection[str] = ()) -> list[str]:
        """The names of the options. `without` names options, or groups of them, to leave out."""
        groups = {each.name: each.metadata["about"].group for each in fields(cls) if "about" in each.metadata}
        return [each.name for each in fields(cls) if each.name not in without and groups.get(each.name) not in without]

    @classmethod
    def of(cls, values: Mapping[str, Any], without: Collection[str] = ()) -> Self:
        """Like the constructor, but refuses the options in `without`, and has a suggestion for an unknown name."""
        known = cls.names(without)
        for name in values:
            if name not in cls.names():
                raise UsageError(unknown_option(name, known))
            if name not in known:
                raise UsageError(f"this call does not take the option {name!r}, which would have no effect in it")
        return cls(**values)

    @classmethod
    def sharing(cls, other: OptionSet) -> Self:
        """With the values of `other`, where both have an option."""
        return cls(**{each.name: getattr(other, each.name) for each in fields(cls) if hasattr(other, each.name)})


def unknown_option(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name, list(known), 1)
    return f"unknown option {name!r}" + (f"; did you mean {close[0]!r}?" if close else "")


def _convert(value: Any, default: Any, about: About) -> Any:
    parse = about.parse or (_switch if isinstance(default, bool) else text)
    if not isinstance(default, tuple):
        return parse(value)
    if isinstance(value, Mapping):
        value = value.items()
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(map(parse, value if several else [value]))


def _switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"expected true or false, not {value!r}")
    return value


def text(value: Any) -> str:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str) or not value:
        raise ValueError(f"expected some text, not {value!r}")
    return value


def whole(least: int, most: int | None = None) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        digits = str(value).strip().replace("_", "")
        if not digits.isdecimal() or int(digits) < least or (most is not None and int(digits) > most):
            span = f"of at least {least}" if most is None else f"from {least} to {most}"
            raise ValueError(f"expected a whole number {span}, not {value!r}")
        return int(digits)

    return parse


def positive(value: Any) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise ValueError(f"expected a number above 0, not {value!r}")
    return number


def one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"expected one of {', '.join(choices)}, not {value!r}")
        return str(value).lower()

    return parse


def web_address(value: Any) -> str:
    """A URL as people type it: `example.com` means https."""
    typed = text(value).strip()
    try:
        if typed.startswith(("/", ".")) or typed.lower().startswith(("http:", "https:")) != ("://" in typed):
            raise ValueError
        if re.match(r"[^/]*//[^/]*:[/?#].*@", typed):  # a user name would be taken for the host
            raise ValueError
        return normalize(typed if "://" in typed else f"https://{typed}")
    except ValueError:
        shown = without_password(typed)
        advice = "" if shown == typed else " with its password as typed; percent-encode that, or use --auth"
        raise ValueError(f"{shown!r} is not an http or https URL{advice}") from None


def host_and_port(value: Any) -> str:
    return authority_of(web_address(value))
