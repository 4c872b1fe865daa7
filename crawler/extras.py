"""The optional dependencies, and the command that installs each into the Python that is running."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from crawler.errors import UsageError


class Extra(NamedTuple):
    """One extra of pyproject.toml, which has the same versions."""

    option: str
    package: str
    versions: str

    def require(self) -> None:
        """Raises UsageError unless it is installed."""
        if not find_spec(self.package):
            install = f'{_installer()} "{self.package}{self.versions}"'
            raise UsageError(f"{self.option} needs the {self.package} package; install it with: {install}")


RENDER = Extra("--render", "playwright", ">=1.66")
CLUSTER = Extra("--cluster", "distributed", ">=2027.1,<2027.2")


def _installer() -> str:
    """Names this interpreter, since a plain `pip` would miss the private environment of pipx or `uv tool`."""
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return f"pipx inject {Path(sys.prefix).name}"
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
