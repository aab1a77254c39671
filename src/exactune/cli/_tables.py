"""What the commands that read tables share."""

from collections.abc import Sequence

import click

from exactune._errors import listing
from exactune._tables.numerals import MARK_NAMES

_MARKS = {name: mark for mark, name in MARK_NAMES.items()}

sheet_option = click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
decimal_option = click.option(
    "--decimal",
    type=click.Choice(list(_MARKS)),
    callback=lambda _context, _option, name: _MARKS.get(name),
    help="The decimal mark.",
)


def column_notes(used: Sequence[str], unused: Sequence[str], treatment: str = "") -> list[str]:
    notes = [f"Columns used{treatment}: {listing(used, most=40)}"] if used else []
    return notes + [f"Columns not used: {listing(unused, most=len(unused))}"] * bool(unused)
