"""The click options that several commands take, and functions that make such options.

A *choice option* may be repeated, as in `--menu 1 --menu 2`. `choices` then builds a family for
each value, and the command compares them.
"""

from collections.abc import Callable, Collection, Hashable, Sequence
from itertools import product
from typing import Any, TypeAlias

import click

from exactune._io import MARK_NAMES
from exactune.cli._outputs import OutputFile
from exactune.cli._values import comma_list

# A command's function, which returns the exit status.
Command: TypeAlias = Callable[..., int]

sheet_option = click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
decimal_option = click.option(
    "--decimal", type=click.Choice(list(MARK_NAMES.values())), help="The decimal mark."
)
as_given_option = click.option(
    "--as-given", is_flag=True, help="Use input as it stands, even where it looks wrong."
)
key_option = click.option("--key", metavar="COLUMN", help="What matches the rows of several files.")
weight_option = click.option("--weight", metavar="COLUMN", help="How many each row stands for.")


def option_group(*options: Callable[..., Any]) -> Callable[[Command], Command]:
    """Return one decorator that adds all these options, in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def list_option(flag: str, purpose: str, metavar: str = "A,B,...") -> Callable[..., Any]:
    """An option whose names are parted by commas, and reach the command as a list."""
    return click.option(
        flag, metavar=metavar, callback=lambda _, __, text: comma_list(text or ""), help=purpose
    )


run_column_options = option_group(
    *(
        list_option(f"--{role}", f"The column of each search result's {role}.", "COLUMN")
        for role in ("query", "document", "score", "rank")
    )
)


def choice_option(
    flag: str, *, help: str, default: Any = None, **options: Any
) -> Callable[..., Any]:
    """Like `click.option`, but the command gets a tuple of values, for `choices`."""
    shown = "" if default is None else f"  [default: {default}]"
    return click.option(
        flag,
        multiple=True,
        callback=lambda _context, _option, values: values or (default,),
        help=f"{help} Repeat it to compare.{shown}",
        **options,
    )


def choices(make: Callable[..., Any], **options: Sequence[Hashable]) -> dict[str, Any]:
    """Call `make` with each combination of the options' values, for `Tuner.run`.

    Each outcome is named by the options that set it apart, such as "--menu 2".
    """
    distinct = {option: list(dict.fromkeys(values)) for option, values in options.items()}
    made = {}
    for values in product(*distinct.values()):
        chosen = dict(zip(distinct, values, strict=True))
        varying = (option for option in distinct if len(distinct[option]) > 1)
        name = " ".join(f"--{option.replace('_', '-')} {chosen[option]}" for option in varying)
        made[name] = make(**chosen)
    return made


def output_option(flag: str, endings: Collection[str], purpose: str) -> Callable[..., Any]:
    """An option that names a file to write. `check_outputs` finds it by its type."""
    return click.option(flag, type=OutputFile(endings), metavar="FILE", help=purpose)
