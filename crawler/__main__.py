"""The command's entry point."""

import gc
import sys
from typing import NoReturn

from crawler.pools.launch import head_start


def main() -> NoReturn:
    arguments = sys.argv[1:]
    will_crawl = arguments[:1] in (["crawl"], ["links"], ["audit"]) and not {"-h", "--help"} & set(arguments)
    gc.set_threshold(50_000)  # this process is ours, and makes few cycles
    with head_start(will_crawl):
        from crawler.cli import main

        try:
            main()
        finally:
            gc.freeze()  # or the exit would look through everything for cycles


if __name__ == "__main__":
    main()
