"""Shows that the harness works. Needs no peer and no Debian package, and judges no speed."""

from servers import generated
from tools import command, library
from workload import workload


@workload("1,000 generated pages", on_request=True)
def smoke(folder):
    with generated(pages=1_000) as site:
        yield [command(site), library(site)]
