"""The options of `build`."""

from dataclasses import dataclass

from crawler.options.base import one_of, option
from crawler.options.output import OutputOptions

GROUP = "Input"


@dataclass
class BuildOptions(OutputOptions):
    """The writer's options, and how to read the list."""

    input_format: str | None = option(
        None,
        "Format of the list, if its first lines do not tell.",
        GROUP,
        "text|csv|jsonl",
        one_of("text", "csv", "jsonl"),
    )
    date_order: str | None = option(
        None, "Whether 01/02/2024 has the day or the month first.", GROUP, "dmy|mdy", one_of("dmy", "mdy")
    )
    skip_invalid: bool = option(False, "Name each bad record and go on without it.", GROUP)
