"""How hard one host may be pressed: requests at once, and requests a second. The caller supplies the clock."""

from crawler.engine.pacing.pacer import Pacer
from crawler.engine.pacing.search import CEILING

__all__ = ["CEILING", "Pacer"]
