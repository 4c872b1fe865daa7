"""The --config file: TOML with the options' own names, at the top level or in a table for one command."""

import io
import json
import tomllib
from pathlib import Path
from typing import Any

import click

from crawler.cli.flag import Flag
from crawler.errors import UsageError
from crawler.options.base import unknown_option

_BACKSLASH_HINT = "write a path with backslashes in single quotes"


def read_config(path: str, command: click.Command, ctx: click.Context) -> dict[str, Any]:
    """The values for `command`, by parameter name. Its own table wins over the top level."""
    document, own = _load(path), _options_of(command)
    group = ctx.find_root().command
    commands = group.list_commands(ctx) if isinstance(group, click.Group) else [str(command.name)]
    tables = {name: document.pop(name) for name in commands if isinstance(document.get(name), dict)}
    values = {}
    for table in (document, tables.get(str(command.name), {})):
        seen = set()
        for key, value in table.items():
            option = own.get(_plain(key))
            if option is None:
                others = _keys_of(group, commands, ctx) if table is document else []
                if _plain(key) in others:
                    continue
                known = [name.replace("_", "-") for name in (*own, *others)] + (commands if table is document else [])
                raise UsageError(f"{path}: {unknown_option(key, known)}")
            if option.name in seen:
                raise UsageError(f"{path}: {key} is set twice")
            seen.add(option.name)
            try:
                values[str(option.name)] = _value(option, _plain(key), value, ctx)
            except click.BadParameter as error:
                raise UsageError(f"{path}: {key}: {error.message}") from None
    return values


def _load(path: str) -> dict[str, Any]:
    try:
        data = Path(path).read_bytes()
        return tomllib.loads(io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read())
    except OSError as error:
        raise UsageError(f"--config: cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        hint = f"; {_BACKSLASH_HINT}" if b"\\" in data else ""
        raise UsageError(f"{path} is not valid TOML: {error}{hint}") from None


def _plain(key: str) -> str:
    return key.replace("-", "_")


def _options_of(command: click.Command) -> dict[str, click.Option]:
    """By each long spelling, `no_gzip` included."""
    options = (param for param in command.params if isinstance(param, click.Option) and param.name != "config")
    return {
        _plain(flag[2:]): option
        for option in options
        for flag in (*option.opts, *option.secondary_opts)
        if flag.startswith("--")
    }


def _keys_of(group: click.Command, commands: list[str], ctx: click.Context) -> list[str]:
    found = (group.get_command(ctx, name) for name in commands) if isinstance(group, click.Group) else ()
    return [key for command in found if command for key in _options_of(command)]


def _value(option: click.Option, key: str, value: Any, ctx: click.Context) -> Any:
    items = value if isinstance(value, list) else [value]
    # In double quotes, C:\temp\new is valid TOML for a tab and a line break.
    if any(isinstance(item, str) and any(character < " " for character in item) for item in items):
        raise click.BadParameter(f"the value holds a control character; {_BACKSLASH_HINT}")
    if option.is_flag:
        if not isinstance(value, bool):
            raise click.BadParameter(f"expected true or false, not {value!r}")
        return value != any(_plain(flag[2:]) == key for flag in option.secondary_opts)
    if isinstance(option, Flag):
        return value  # checked with the rest by its option class, which also takes tables and lists
    if (isinstance(value, list) and not option.multiple) or any(isinstance(item, dict | list) for item in items):
        raise click.BadParameter("expected a single value")
    return option.process_value(ctx, list(map(str, items)) if option.multiple else str(value))
