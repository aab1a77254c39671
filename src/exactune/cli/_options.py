"""The options that several commands take."""

import logging
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import wraps
from itertools import product
from typing import Any, TypeAlias

import click

from exactune._errors import InputError
from exactune._io import MARK_NAMES
from exactune.cli._outputs import HTML, JSON, OutputFile, OutputFolder
from exactune.cli._values import comma_list

_CONNECTION_SECONDS = 5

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


_TUNING_OPTIONS = [
    click.option(
        "--at", multiple=True, metavar="NAME=VALUE", help="Score one setting; do not tune."
    ),
    click.option("--baseline", multiple=True, metavar="NAME=VALUE", help="Your present setting."),
    click.option(
        "--range", "ranges", multiple=True, metavar="NAME=LOW:HIGH", help="Narrow a parameter."
    ),
    click.option("--step", multiple=True, metavar="[NAME=]STEP", help="Try only its multiples."),
    click.option("--gap", default="0", metavar="SHARE", help="Stop this near the bound, as 0.01."),
    click.option("--time-limit", type=float, metavar="SECONDS", help="Stop early, with a bound."),
    click.option(
        "--method",
        default="auto",
        show_default=True,
        metavar="NAME",
        help="Or walk, execution_tree, execution_dag, ray_search or sweep.",
    ),
    click.option(
        "--memory-limit",
        type=float,
        metavar="GB",
        help="Stop there.  [default: half of what is free]",
    ),
    click.option(
        "--cache", type=OutputFolder(), metavar="FOLDER", help="Keep maps there, to resume."
    ),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Map on the workers of this Dask scheduler."
    ),
    click.option("--jobs", type=int, metavar="N", help="Threads.  [default: every core]"),
    output_option("--save", JSON, "Write the result, for exactune apply."),
    output_option("--report", HTML, "Write a page with the map, as HTML."),
    click.option(
        "--validate/--no-validate",
        default=None,
        help="Show held-out scores and advise a setting.  [default: yes, except for prices]",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
]


def tuning_options(command: Callable[..., int]) -> Callable[..., int]:
    """Add the shared options, which reach the command as one `Tuning`, its first argument."""

    @wraps(command)
    def gather(**options: Any) -> int:
        # It brings the whole search, which --help does not need.
        from exactune.cli._tuning import Tuning

        shared = {
            field.name: options.pop(field.name) for field in fields(Tuning) if field.name in options
        }
        with _workers(shared["scheduler"]):
            return command(Tuning(**shared), **options)

    for option in reversed(_TUNING_OPTIONS):
        option(gather)
    return gather


@contextmanager
def _workers(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    import joblib

    # Dask logs a traceback for a lost scheduler, which the run reports in one line.
    logging.disable(logging.ERROR)
    try:
        from distributed import Client

        client = Client(scheduler, timeout=_CONNECTION_SECONDS)
    except ImportError:
        raise InputError("--scheduler needs Dask; pip install distributed") from None
    except (OSError, ValueError) as error:
        raise InputError(f"there is no Dask scheduler at {scheduler}: {error}") from None
    with client, joblib.parallel_config(backend="dask"):
        yield
