"""Builds a command's flags, grouped help and configuration file from option classes."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import fields
from inspect import cleandoc
from typing import Any

import click
from click.core import ParameterSource

from crawler.cli.flag import Flag
from crawler.options.base import About, OptionSet, flag_of
lazy from crawler.cli.config import read_config  # tomllib is slow to import

ANY_SOURCE = click.Path(readable=False, allow_dash=True)  # checks nothing; it lets the shell complete file names


class Command(click.Command):
    """Calls back with only the options that the user set, by flag or in the --config file."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx)):
                groups.setdefault(getattr(param, "group", Flag.group), []).append(record)
        for group, records in groups.items():
            with formatter.section(group):
                formatter.write_dl(records)

    def invoke(self, ctx: click.Context) -> Any:
        unset = {name for name in ctx.params if ctx.get_parameter_source(name) is ParameterSource.DEFAULT}
        for param in self.params:
            if isinstance(param, Flag) and param.name in unset:
                del ctx.params[param.name]
        if path := ctx.params.pop("config", None):
            for name, value in read_config(path, self, ctx).items():
                if name in unset:
                    ctx.params[name] = value
        return super().invoke(ctx)


def command_with(
    options: type[OptionSet] | None = None, *, without: Collection[str] = (), first: Sequence[str] = ()
) -> Callable[[Callable[..., int]], click.Command]:
    """Makes a command of a function that returns the exit status.

    `without` names options or groups to leave out, and `first` the options that open its help.
    """

    def decorate(function: Callable[..., int]) -> click.Command:
        made = click.command(function.__module__.rpartition(".")[2], Command, help=cleandoc(function.__doc__ or ""))
        command = made(function)
        offered = options.names(without) if options else []
        flags = {
            each.name: _flag(each.name, each.default, each.metadata["about"])
            for each in (fields(options) if options else ())
            if each.name in offered and "about" in each.metadata
        }
        leading = [flags.pop(name) for name in first]
        for flag in leading:
            flag.group = "Most often needed"
        command.params = [*leading, *command.params, *flags.values()]
        about_config = "TOML file of options; a flag wins over it."
        command.params.append(click.Option(["--config"], metavar="FILE", type=ANY_SOURCE, help=about_config))
        return command

    return decorate


def _flag(name: str, default: Any, about: About) -> Flag:
    spelling = flag_of(name) + (f"/{flag_of('no_' + name)}" if default is True else "")
    notes = [
        f"default: {default:g}" if isinstance(default, float) else "",
        f"default: {default}" if type(default) in (int, str) else "",
        "repeatable" if isinstance(default, tuple) else "",
        f"or set {about.envvar}" if about.envvar else "",
    ]
    flag = Flag(
        [*filter(None, [about.short]), spelling, name],
        help=about.help + "".join(f" [{note}]" for note in notes if note),
        metavar=about.metavar or None,
        type=ANY_SOURCE if about.metavar in ("FILE", "PATH") else None,
        is_flag=isinstance(default, bool),
        multiple=isinstance(default, tuple),
    )
    flag.group = about.group
    return flag
