"""A command-line flag that stands for a field of an option class."""

import click


class Flag(click.Option):
    """An option that the --config file may set too. Its help stands under the heading `group`."""

    group = "Options"
