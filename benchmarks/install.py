"""Installs sites, servers and peers when a workload first needs them, and records their versions."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
WORK = HERE / ".work"
NODE_MODULES = WORK / "node" / "node_modules"
PEER_PYTHON = WORK / "peers" / "bin" / "python"

versions: dict[str, str] = {}


class Package(NamedTuple):
    source: str
    """apt, npm or pip."""
    name: str
    version: str = ""


def need(*packages: Package) -> None:
    for package in packages:
        if package.name not in versions:
            installed, install = _SOURCES[package.source]
            if not (version := installed(package.name)) or package.version not in ("", version):
                print(f"Installing {package.name}", file=sys.stderr)
                install(package)
            versions[package.name] = installed(package.name)
            if package.source == "npm":
                versions["node"] = _ask("node", "--version")


def _ask(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def _do(*command: str | Path) -> None:
    subprocess.run(command, stdout=sys.stderr, check=True)


def _apt_version(name: str) -> str:
    status, _, version = _ask("dpkg-query", "-W", "-f=${db:Status-Status} ${Version}", name).partition(" ")
    return version if status == "installed" else ""


def _apt_install(package: Package) -> None:
    apt = [*["sudo"] * (os.geteuid() != 0), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    _do(*apt, "update")
    _do(*apt, "install", "--no-install-recommends", package.name)


def _npm_version(name: str) -> str:
    manifest = NODE_MODULES / name / "package.json"
    return json.loads(manifest.read_bytes())["version"] if manifest.exists() else ""


def _npm_install(package: Package) -> None:
    quiet = ["--no-package-lock", "--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts"]
    wanted = f"{package.name}@{package.version}".removesuffix("@")
    _do("npm", "install", "--prefix", NODE_MODULES.parent, "--save-exact", *quiet, wanted)


def _pip_version(name: str) -> str:
    code = f"from importlib.metadata import version; print(version({name!r}))"
    return _ask(PEER_PYTHON, "-c", code) if PEER_PYTHON.exists() else ""


def _pip_install(package: Package) -> None:
    if not PEER_PYTHON.exists():
        _do(sys.executable, "-m", "venv", PEER_PYTHON.parents[1])
    _do(PEER_PYTHON, "-m", "pip", "install", "-q", f"{package.name}=={package.version}".removesuffix("=="))


_SOURCES = {
    "apt": (_apt_version, _apt_install),
    "npm": (_npm_version, _npm_install),
    "pip": (_pip_version, _pip_install),
}
