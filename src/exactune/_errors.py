"""The errors that users are meant to catch."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy."""

    __module__ = "exactune"


class LimitError(InputError):
    """Input past a stated limit."""

    __module__ = "exactune"


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put the place in front of the message of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        error.args = (f"{place}: {error}",)
        raise


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def require_choice(what: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"{value!r} is no {what}; choose from {listing(choices)}")


def missing_function(*_: object) -> NoReturn:
    """Stands in for a user's function in a loaded result."""
    raise InputError("a saved result cannot hold your function; pass its family to load as family=")
