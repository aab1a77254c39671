"""Options that may be repeated, to compare their values."""

from collections.abc import Callable, Hashable, Sequence
from itertools import product
from typing import Any

import click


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
    """Call `make` with each combination of the options' values, for `Tuning.run`.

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
