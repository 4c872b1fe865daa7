"""pyproject.toml agrees with the code."""

import ast
import re
import sys
import tomllib
from pathlib import Path

import pytest

from crawler import UsageError, extras

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def imported_packages():
    for file in (ROOT / "crawler").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_exactly_the_imported_packages_are_declared():
    optional = PROJECT["optional-dependencies"]
    requirements = PROJECT["dependencies"] + optional["render"] + optional["cluster"]
    declared = {re.match(r"[\w-]+", requirement)[0].replace("-", "_") for requirement in requirements}
    assert set(imported_packages()) - sys.stdlib_module_names - {"crawler"} == declared


@pytest.mark.parametrize("has_pip", [True, False])
@pytest.mark.parametrize(("name", "extra"), [("render", extras.RENDER), ("cluster", extras.CLUSTER)])
def test_a_missing_extra_names_a_command_for_this_python(name, extra, has_pip, monkeypatch):
    monkeypatch.setattr("crawler.extras.find_spec", lambda package: has_pip and package == "pip")
    monkeypatch.setattr(sys, "executable", "/my tools/python")
    (requirement,) = PROJECT["optional-dependencies"][name]
    installer = '"/my tools/python" -m pip install' if has_pip else 'uv pip install --python "/my tools/python"'
    with pytest.raises(UsageError) as raised:
        extra.require()
    assert str(raised.value).endswith(f'install it with: {installer} "{requirement}"')


def test_a_missing_extra_names_pipx_where_that_installed_us(tmp_path, monkeypatch):
    home = tmp_path / "sitemap-crawler"
    home.mkdir()
    (home / "pipx_metadata.json").touch()
    monkeypatch.setattr("sys.prefix", str(home))
    with pytest.raises(UsageError, match='pipx inject sitemap-crawler "no_such_package>=1"'):
        extras.Extra("--render", "no_such_package", ">=1").require()
