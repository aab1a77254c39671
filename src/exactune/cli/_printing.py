"""Writing to standard output and standard error, either of which may be closed or full."""

import os
import sys
from contextlib import suppress
from typing import TextIO

import click

from exactune._errors import InputError

# The exit status after Ctrl-C.
INTERRUPTED = 130


def print_answer(text: str, end: str = "\n") -> None:
    """Print to standard output. Any failure is an `InputError`, which ends as one line."""
    if sys.stdout is None:
        raise InputError("standard output is closed, so nothing was printed")
    try:
        click.echo(text + end, nl=False)
    except UnicodeEncodeError as error:
        encoding = sys.stdout.encoding
        print_answer(text.encode(encoding, "backslashreplace").decode(encoding), end)
        raise InputError(
            f"standard output cannot show {error.object[error.start]!a} in {encoding}, so it was "
            "printed as that code; set PYTHONIOENCODING=utf-8"
        ) from None
    except OSError as error:
        _discard(sys.stdout)
        raise InputError(f"standard output cannot be written: {error.strerror}") from None


def print_note(message: str) -> None:
    """Print one line to standard error, if that can be done."""
    try:
        click.echo(f"exactune: {' '.join(message.splitlines())}", err=True)
    except OSError:
        _discard(sys.stderr)


def is_standard_output(path: os.PathLike[str]) -> bool:
    with suppress(OSError, AttributeError):
        return os.path.samestat(os.stat(path), os.fstat(sys.stdout.fileno()))
    return False


def _discard(stream: TextIO) -> None:
    """Drop what the stream still holds, or Python would fail on it again at exit."""
    with suppress(OSError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
