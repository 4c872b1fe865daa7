"""Where and how a sitemap is written. Shared by `crawl` and `build`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from os import PathLike, fspath
from os.path import isdir
from typing import Any

from crawler.errors import UsageError
from crawler.options.base import OptionSet, one_of, option, text, web_address, whole

GROUP = "Output"
CHANGEFREQS = ("always", "hourly", "daily", "weekly", "monthly", "yearly", "never")


def is_single_file(output: str | PathLike[str]) -> bool:
    """Whether `output` names one file or stdout, and not a folder for an index and shards."""
    return fspath(output) == "-" or fspath(output).lower().endswith((".xml", ".xml.gz"))


def _destination(value: Any) -> str:
    path = text(value)
    is_like_a_file = path.lower().endswith((".txt", ".gz", ".csv", ".json", ".jsonl", ".html"))
    if is_like_a_file and not is_single_file(path) and not isdir(path):  # noqa: PTH112
        raise ValueError(f"expected a folder, NAME.xml or NAME.xml.gz, not {path!r}; only XML sitemaps are written")
    return path


def _served_at(value: Any) -> str:
    url = web_address(value)
    if "?" in url:
        raise ValueError("expected the URL of a folder or of the index, without a query")
    return url


def _base_name(value: Any) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", text(value)):
        raise ValueError(f"expected letters, digits, '.', '_' and '-', not {value!r}")
    return text(value).removesuffix(".xml")


def _priority(value: Any) -> str:
    if not re.fullmatch(r"0?\.\d+|0|1(\.0*)?", str(value)):
        raise ValueError(f"expected a number from 0.0 to 1.0, not {value!r}")
    return str(value)


def _by_pattern(parse: Callable[[Any], str]) -> Callable[[Any], str]:
    def parse_rule(value: Any) -> str:
        glob, last = value if isinstance(value, tuple) else str(value).rpartition("=")[::2]
        return f"{glob or '*'}={parse(last)}"

    return parse_rule


def _percent(value: Any) -> float:
    number = str(value).strip().removesuffix("%")
    if not re.fullmatch(r"\d*\.?\d+", number) or float(number) > 100:
        raise ValueError(f"expected a percentage from 0 to 100, not {value!r}")
    return float(number)


def path_glob(value: Any) -> str:
    """A glob for a URL's path and query. A scheme and host before it are dropped."""
    glob = re.sub(r"^https?://[^/]*", "", text(value))
    if not glob.startswith(("/", "*")):
        raise ValueError(
            f"globs match the whole path and query, so start with / or *, as in '/{glob}' or '*{glob.rstrip('*')}*'"
        )
    return glob


def _section(value: Any) -> str:
    name, glob = value if isinstance(value, tuple | list) and len(value) == 2 else text(value).partition("=")[::2]
    if not (name and glob) or "/" in text(name):
        raise ValueError(f"expected NAME=GLOB, as in 'blog=/blog/*', not {value!r}")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise ValueError(f"the name goes into file names, so use up to 64 letters, digits, '_' and '-', not {name!r}")
    return f"{name}={path_glob(glob)}"


def _section_pairs(globs_by_name: Mapping[str, Any]) -> tuple[Any, ...]:
    """A mapping may give a name one glob or several."""
    as_lists = {name: globs if isinstance(globs, list | tuple) else [globs] for name, globs in globs_by_name.items()}
    return tuple((name, glob) for name, globs in as_lists.items() for glob in globs)


@dataclass
class OutputOptions(OptionSet):
    """The options of the sitemap writer."""

    output: str | PathLike[str] = option(  # noqa: RUF009
        "sitemap", "Folder for the index and shards; NAME.xml, NAME.xml.gz or - for one file.", GROUP, "PATH",
        _destination, short="-o", positional=True,
    )  # fmt: skip
    name: str = option("sitemap", "Base name of the index and shards.", GROUP, "NAME", _base_name)
    section: tuple[str, ...] = option(
        (), "Give the URLs that match shards of their own; the first match wins.", GROUP, "NAME=GLOB", _section
    )
    urls_per_shard: int = option(50_000, "URLs in one shard.", GROUP, "N", whole(1, 50_000))
    gzip: bool = option(True, "Compress the shards.", GROUP)
    sitemap_url: str | None = option(None, "Where the files will be served, for the index.", GROUP, "URL", _served_at)
    changefreq: tuple[str, ...] = option(
        (), "changefreq for all URLs, or those matching GLOB.", GROUP, "[GLOB=]WORD", _by_pattern(one_of(*CHANGEFREQS))
    )
    priority: tuple[str, ...] = option(
        (), "priority for all URLs, or those matching GLOB.", GROUP, "[GLOB=]N", _by_pattern(_priority)
    )
    sort: bool = option(False, "Sort the URLs, so that the same site gives the same bytes.", GROUP)
    max_loss: float = option(
        20.0, "Keep the previous sitemap if more of its URLs would be lost.", GROUP, "PERCENT", _percent
    )
    force: bool = option(False, "Publish however many URLs are lost.", GROUP)

    def __post_init__(self) -> None:
        if isinstance(self.section, Mapping):
            self.section = _section_pairs(self.section)
        super().__post_init__()
        names = {rule.partition("=")[0] for rule in self.section}
        if len(names) != len({name.lower() for name in names}):
            raise UsageError(
                "--section: two names differ only in case, and on some disks their files would be the same"
            )
