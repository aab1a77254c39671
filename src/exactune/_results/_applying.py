"""Runs a result on files of new data, for `exactune apply`.

Each family reads and writes its own kinds of file, in a function `apply_to_files` in its
`_presentation.py`. This module finds that function, refuses the options that it does not take, and
tells it how the examples were read in tuning, so that new data are read alike.
"""

import inspect
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from exactune._errors import InputError
from exactune._io import MARK_NAMES, TABLE_ENDINGS, OutputTable
from exactune._numbers import Setting
from exactune._results._family import role_of
from exactune._results._result import Result, record_of


class NewData(NamedTuple):
    """The files that a result is to run on, and the kind of file that is to be written."""

    # Each file, after the name that NAME=FILE gave it, if any.
    files: Sequence[tuple[str | None, Path]]
    # The `Reading.options` of the examples that were tuned on.
    tuned: Mapping[str, Any]
    # The output file's ending in lower case, or "" for standard output.
    ending: str

    def only_file(self) -> Path:
        if len(self.files) > 1:
            raise InputError(f"this result takes one file at a time, not {len(self.files)}")
        return self.files[0][1]


class Applied(NamedTuple):
    """What a result made of new data, as a table or a file's text, and how the data were read."""

    output: OutputTable | str
    notes: Sequence[str] = ()


def output_endings(result: Result) -> Sequence[str]:
    """Return the endings of the files that can hold what `apply_to_files` returns."""
    return role_of(result.family, "_presentation", "ENDINGS") or TABLE_ENDINGS


def apply_to_files(
    result: Result,
    setting: Setting,
    files: Sequence[tuple[str | None, Path]],
    ending: str,
    **options: Any,
) -> Applied:
    """Call the function of this name in the family's `_presentation.py`, with those options."""
    apply = role_of(result.family, "_presentation", "apply_to_files")
    if not apply:
        raise InputError("this result belongs to a function of yours, which only Python can run")
    taken, tuned = inspect.signature(apply).parameters, record_of(result).reading
    for name in options:
        if name not in taken:
            raise InputError(f"this result has no use for --{name}; leave out --{name}")
    if "decimal" in taken and (decimal := tuned.get("decimal")):
        # A stored result holds either the mark or its name.
        options.setdefault("decimal", MARK_NAMES.get(decimal, decimal))
    applied: Applied = apply(result, setting, NewData(files, tuned, ending), **options)
    return applied
