"""Checks, before a command starts, that it can write its outputs without harm.

A search may take long, so a bad file name should fail first. An output is refused if it cannot be
written, if it would replace an input or another output, or if its ending promises another format.
`check_outputs` finds a command's outputs by their options' types, `OutputFile` and `OutputFolder`.
"""

import os
import stat
import tempfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, combinations
from pathlib import Path
from typing import Any

import click

from exactune._errors import InputError, located
from exactune.cli._values import named_file

# The endings of the formats that the commands write, the usual one first.
CSV = (".csv",)
FASTA = (".fasta", ".fa", ".faa", ".fna", ".fas", ".afa")
HTML = (".html", ".htm")
IMAGE = (".png", ".svg", ".pdf")
JSON = (".json",)
TREC_RUN = (".run", ".trec")
WORKBOOK = (".xlsx",)
_OWN_FORMATS = (CSV, FASTA, HTML, IMAGE, JSON, TREC_RUN, WORKBOOK)
# Any other ending, such as .txt or .out, promises no format.
_PROMISING_ENDINGS = {
    *chain(*_OWN_FORMATS),
    *(".tsv", ".tab", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".feather", ".arrow"),
    *(".pkl", ".pickle", ".joblib", ".npy", ".npz", ".h5", ".hdf5", ".mat", ".rds", ".sqlite"),
    *(".gz", ".tgz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".7z"),
    *(".pdf", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".eps", ".tif", ".tiff", ".webp"),
    *(".doc", ".docx", ".odt", ".rtf", ".pptx", ".tex", ".xml", ".toml", ".jsonl", ".ipynb", ".py"),
    *(".sto", ".stockholm", ".clustal", ".msf", ".phy", ".nex", ".sam", ".bam", ".fastq", ".fq"),
}
_WRITE_PERMISSIONS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


class OutputFile(click.Path):
    """The type of an option that names a file to write, in the format that has these endings."""

    def __init__(self, endings: Collection[str]) -> None:
        super().__init__(dir_okay=False, readable=False, path_type=Path)
        self._endings = endings

    def check(self, path: Path) -> None:
        if is_stream(path):
            if not os.access(path, os.W_OK):
                raise InputError("you may not write there; choose another name")
            return
        check_ending(path, self._endings)
        if path.exists() and not (
            path.stat().st_mode & _WRITE_PERMISSIONS and os.access(path, os.W_OK)
        ):
            raise InputError("the file is read-only; choose another name, or make it writable")
        target = path.resolve()
        if not target.parent.is_dir():
            raise InputError(f"there is no folder {str(target.parent)!r} to write in")
        _try_writing(target.parent, Path(target.name))


class OutputFolder(click.Path):
    """The type of an option that names a folder to write in, which is made if it is missing."""

    def __init__(self) -> None:
        super().__init__(file_okay=False, readable=False, path_type=Path)

    def check(self, path: Path) -> None:
        if not path.exists():
            check_ending(path, ())
        entry = path.resolve() / "entry"
        existing = next(folder for folder in entry.parents if folder.exists())
        _try_writing(existing, entry.relative_to(existing))


def check_outputs(context: click.Context) -> None:
    """Refuse the command if an output cannot be written, or would replace an input or another."""
    inputs = list(_inputs(context))
    outputs = {}
    for option in context.command.params:
        path = context.params.get(option.name or "")
        if path is None or not isinstance(option.type, OutputFile | OutputFolder):
            continue
        with located(place := f"{option.opts[0]} {path}"):
            if not is_stream(path):
                outputs[place] = path
                for source in (each for each in inputs if _are_one_file(path, each)):
                    raise InputError(f"it would overwrite the input {source}; choose another name")
            try:
                with suppress(FileNotFoundError, NotADirectoryError):
                    path.stat()  # A circle of links fails here, where `exists` would hide it.
                option.type.check(path)
            except OSError as error:
                reason = error.strerror
                raise InputError(f"it cannot be written ({reason}); choose another name") from None
    for (place, path), (other_place, other) in combinations(outputs.items(), 2):
        if _needs_place_of(path, other) or _needs_place_of(other, path):
            raise InputError(f"{place} and {other_place} are the same file; rename one")


def check_ending(path: Path, endings: Collection[str]) -> None:
    """Refuse a name that promises another format than the one with these endings."""
    ending = path.suffix.lower()
    if ending in _PROMISING_ENDINGS and ending not in endings and not is_stream(path):
        usual = [own[0] for own in _OWN_FORMATS if own[0] in endings]
        remedy = f"end the name in {' or '.join(usual)}" if usual else "leave the ending out"
        raise InputError(f"what is written there is no {ending} file; {remedy}")


def is_stream(path: Path) -> bool:
    """Whether the path is a pipe or a device, where writing replaces nothing."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def _inputs(context: click.Context) -> Iterator[Path]:
    """Every path that the arguments, and the options that take a FILE, may stand for."""
    for parameter in context.command.params:
        takes_files = (
            isinstance(parameter, click.Argument)
            or isinstance(parameter.type, click.Path)
            or "FILE" in (parameter.metavar or "")
        )
        if not takes_files or isinstance(parameter.type, OutputFile | OutputFolder):
            continue
        given: Any = context.params.get(parameter.name or "")
        for text in map(str, filter(None, given if isinstance(given, tuple) else [given])):
            _, path = named_file(text)
            yield path
            if os.path.isdir(path) and os.access(path, os.R_OK):
                yield from path.iterdir()


def _are_one_file(first: Path, second: Path) -> bool:
    return os.path.exists(first) and os.path.exists(second) and first.samefile(second)


def _needs_place_of(path: Path, other: Path) -> bool:
    """Whether `path` is `other`, or is a file where `other` needs a folder."""
    place, other_place = path.resolve(), other.resolve()
    is_above = not path.is_dir() and other_place.is_relative_to(place)
    return is_above or _are_one_file(path, other)


def _try_writing(folder: Path, name: Path) -> None:
    """Write a file of that name in a scratch folder: permissions do not show a full disk."""
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).write_bytes(b"\n")
