"""The errors that users are meant to catch, and helpers that word their messages."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn


class InputError(ValueError):
    """Raised for bad input, with a message that names the cause and the remedy.

    It is a `ValueError`.

    Example:
        >>> import exactune as et
        >>> try:
        ...     et.Space.box(x=(2, 1))
        ... except et.InputError as error:
        ...     print(error)
        the range of 'x' runs from 2 down to 1
    """

    __module__ = "exactune"


class LimitError(InputError):
    """Raised for input that is valid, but past a stated limit. It is an `InputError`.

    Example:
        >>> import exactune as et
        >>> from exactune.ranking import Fusion
        >>> try:
        ...     Fusion(["bm25", "dense"], metric="ndcg@50000")
        ... except et.LimitError as error:
        ...     print(error)
        the cutoff of 'ndcg@50000' is above the limit of 10,000
    """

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
    return abridged(list(map(repr, names)), most)


def abridged(texts: Sequence[str], most: int = 12, separator: str = ", ") -> str:
    """Join the first few texts, and count the rest."""
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return separator.join(texts[:most]) + rest


def require_choice(what: str, value: object, choices: Sequence[str]) -> None:
    """Refuse a value that is not among the choices. `what` names its kind, such as "status"."""
    if value not in choices:
        raise InputError(f"{value!r} is no {what}; choose from {listing(choices)}")


def refuse_doubt(doubt: str, *, as_given: bool) -> None:
    """Refuse input that looks wrong for its role, unless the user has asked to use it as given.

    `doubt` names the place, the value and the remedy.
    """
    if not as_given:
        raise InputError(f"{doubt}; to use it as it stands, pass --as-given (as_given=True)")


def missing_function(*_: object) -> NoReturn:
    """Raise `InputError`. A loaded result has this in place of the user's function."""
    raise InputError("a saved result cannot hold your function; pass its family to load as family=")
