"""The command's entry point."""

import gc
import sys
from typing import NoReturn

from crawler.descriptors import raise_limit
from crawler.pools.launch import head_start

_COMMANDS_THAT_CRAWL = ("crawl", "links", "audit")
_GC_THRESHOLD = 150_000  # this process is ours, and makes few cycles; its imports alone make a third of that


def main() -> NoReturn:
    raise_limit()
    gc.set_threshold(_GC_THRESHOLD)
    with head_start(_will_crawl(sys.argv[1:])):
        try:
            from crawler import cli  # only now, so that the workers start meanwhile

            cli.main()
        except KeyboardInterrupt:  # during the imports; later ones are the command's
            sys.exit(130)
        finally:
            gc.freeze()  # or the exit would look through everything for cycles


def _will_crawl(arguments: list[str]) -> bool:
    if not arguments or "-h" in arguments or "--help" in arguments:
        return False
    return arguments[0] in _COMMANDS_THAT_CRAWL


if __name__ == "__main__":
    main()
