"""The command's entry point."""

import sys
from typing import NoReturn

from crawler.engine.launch import head_start


def main() -> NoReturn:
    arguments = sys.argv[1:]
    will_crawl = arguments[:1] in (["crawl"], ["links"], ["audit"]) and not {"-h", "--help"} & set(arguments)
    with head_start(will_crawl):
        from crawler.cli import main

        main()


if __name__ == "__main__":
    main()
