"""What `exactune apply` was given, and how it writes its answer."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from exactune._errors import InputError
from exactune._io import OutputTable
from exactune._numbers import Setting

if TYPE_CHECKING:
    from exactune._results import Result


class NewData(NamedTuple):
    """The files that `exactune apply` is given, and the options for reading them."""

    files: Sequence[str]
    clusters: int | None
    columns: Sequence[str]
    values: str | None
    form: str | None
    group: str | None
    # The group column of tuning may be absent from new points, but not one named for them.
    needs_group: bool
    sheet: str | None
    decimal: str | None
    as_given: bool
    # How the examples were read in tuning.
    reading: dict[str, Any]
    # By option, the columns that are named for search results.
    titles: Mapping[str, Sequence[str]]
    # That of the file to write, in lower case, or "" for standard output.
    ending: str
    key: str | None
    result: "Result"

    def only_file(self) -> Path:
        if len(self.files) > 1:
            raise InputError(f"this result takes one file at a time, not {len(self.files)}")
        return Path(self.files[0])


class Applier(NamedTuple):
    """How `exactune apply` runs one family: `run` returns a table, or the text of a file."""

    # For a table, `TABLE_ENDINGS`.
    endings: Sequence[str]
    run: Callable[[Any, Setting, NewData], OutputTable | str]
    takes_clusters: bool = False


def tell(notes: list[str]) -> None:
    for note in notes:
        click.echo(note, err=True)
