"""Turn a website into a sitemap; build, read and check sitemaps."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from crawler.version import __version__ as __version__

if TYPE_CHECKING:
    from crawler.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        # Loaded on first use, so that `crawler --help` and worker processes start without the rest.
        return getattr(import_module("crawler.public"), name)
