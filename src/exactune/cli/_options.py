"""Declares the commands' options, and holds those that several commands take.

A *choice option* may be repeated, as in `--menu 1 --menu 2`. `choices` then builds a family for
each value, and the command compares them.
"""

import re
from collections.abc import Callable, Collection, Hashable, Sequence
from itertools import product
from typing import Any, TypeAlias

import click

from exactune.cli._outputs import OutputFile
from exactune.cli._values import comma_list

# A command's function, which returns the exit status.
Command: TypeAlias = Callable[..., int]
Decorator: TypeAlias = Callable[[Command], Command]


def option(
    usage: str, purpose: str, parse: Callable[[Any, str], Any] | None = None, **settings: Any
) -> Decorator:
    """Declare a click option as the help shows it: "--real", "--step STEP" or "--ties worst|best".

    `parse` takes the given text and the flag, and returns what the command gets.
    """
    flag, _, value = usage.partition(" ")
    if re.fullmatch(r"[a-z0-9_|-]+", value):
        settings["type"] = click.Choice(value.split("|"))
    else:
        settings |= {"metavar": value} if value else {"is_flag": True}
    if parse:
        settings["callback"] = lambda _, __, text: None if text is None else parse(text, flag)
    return click.option(flag, help=purpose, show_default="default" in settings, **settings)


def option_group(*options: Callable[..., Any]) -> Decorator:
    """Return one decorator that adds all these options, in this order."""

    def decorate(command: Command) -> Command:
        for each in reversed(options):
            command = each(command)
        return command

    return decorate


def list_option(usage: str, purpose: str) -> Decorator:
    """An option whose names are parted by commas, and reach the command as a list."""
    return option(usage, purpose, callback=lambda _, __, text: comma_list(text or ""))


def output_option(flag: str, endings: Collection[str], purpose: str) -> Decorator:
    """An option that names a file to write. `check_outputs` finds it by its type."""
    return option(f"{flag} FILE", purpose, type=OutputFile(endings))


def choice_option(usage: str, purpose: str, fallback: Any = None, **settings: Any) -> Decorator:
    """An option whose values reach the command as a tuple, for `choices`."""
    shown = "" if fallback is None else f"  [default: {fallback}]"
    settings |= {"multiple": True, "callback": lambda _, __, values: values or (fallback,)}
    return option(usage, f"{purpose} Repeat it to compare.{shown}", **settings)


def choices(make: Callable[..., Any], **options: Sequence[Hashable]) -> dict[str, Any]:
    """Call `make` with each combination of the options' values, for `Tuner.run`.

    Each outcome is named by the options that set it apart, such as "--menu 2".
    """
    distinct = {name: list(dict.fromkeys(values)) for name, values in options.items()}
    varying = [name for name in distinct if len(distinct[name]) > 1]
    every = (dict(zip(distinct, each, strict=True)) for each in product(*distinct.values()))
    return {" ".join(f"--{name} {each[name]}" for name in varying): make(**each) for each in every}


as_given_option = option("--as-given", "Use input as it stands, even where it looks wrong.")
key_option = option("--key COLUMN", "What matches the rows of several files.")
weight_option = option("--weight COLUMN", "How many each row stands for.")
table_options = option_group(
    option("--sheet NAME", "The sheet of a workbook, which may be a hidden one."),
    option("--decimal point|comma", "The decimal mark, if the numbers do not show it."),
    as_given_option,
)
run_column_options = option_group(
    *(
        list_option(f"--{role} COLUMN", f"The column of each search result's {role}.")
        for role in ("query", "document", "score", "rank")
    )
)
