"""The examples of `Rescoring`: lists of candidates, with their features and what each is worth.

All rows lie in a few arrays, list after list, since there may be millions. Within a list they keep
the user's order, which breaks ties.
"""

from collections.abc import Iterator, Mapping
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from exactune._errors import InputError, LimitError, listing, located
from exactune._io import Reading, frame_names, frame_table, in_row_order, is_frame, row_index
from exactune._numbers import Floats
from exactune._pickles import Pickled
from exactune.geometry.internal import distinct_names

# A data frame, or a mapping from names to arrays.
Columns: TypeAlias = Any

# The fits square weights and features in floats, so no number may be larger than this, and no
# feature's spread smaller than its inverse.
MAX_SIZE = 1e50
# A feature's trend is clear if it is so many standard errors from none.
_CLEAR_ERRORS = 3.5
# If the first row is the best in all of so many lists, the rows must have been sorted by merit.
_SUSPICIOUSLY_MANY = 20


class Candidates(Pickled):
    """Lists of candidates for `Rescoring`, such as a recogniser's hypotheses for each utterance.

    One `Candidates` stands in place of the examples. Each argument has one entry per row, which is
    a candidate. Each list is an example, in the order of first appearance, so `tune` takes
    `weights` and `groups` by list. Give `gains` or `errors` to tune, and neither to apply.

    Args:
        features: A data frame, or name to array. Columns of text are left out.
        lists: The name of each row's list. The rows of a list need not be adjacent.
        gains: What each candidate is worth, more being better. A metric takes these as grades.
        errors: In place of `gains`, a number of which less is better.
        lengths: With `errors`, the length of each list's reference. The score is then all errors
            over all lengths, as the word error rate is.
        amounts: A data frame, or name to array, of numbers such as a cost. `require` can limit the
            mean of each over the first candidates.
        as_given: Tune even if the first feature looks like a cost, or if the rows are sorted with
            the best first and ties between their sums would give that away.

    Attributes:
        reading: A reader's notes, and any weights and groups that it found, which `tune` uses.

    Raises:
        InputError: If a number or a list's name is missing, the arguments differ in length, or
            the rows of one list differ in their `lengths`.
        LimitError: If a number is beyond 1e50.

    Example:
        >>> from exactune.ranking import Candidates
        >>> Candidates({"lm": [-7.1, -6.5, -9.0]}, ["u1", "u1", "u2"], errors=[1, 0, 2])
        <Candidates: 3 in 2 lists, with the features 'lm'>
    """

    def __init__(
        self,
        features: Columns,
        lists: ArrayLike,
        *,
        gains: ArrayLike | None = None,
        errors: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
        amounts: Columns = None,
        as_given: bool = False,
    ) -> None:
        if gains is not None and errors is not None:
            raise InputError("give gains, of which more is better, or errors, but not both")
        if lengths is not None and errors is None:
            raise InputError("lengths turn errors into a rate; give errors too, or leave them out")
        self.reading, self._as_given, index = Reading(), as_given, _index_of(features)
        self._ids, numbers = _numbered(in_row_order(lists, index, "lists", as_given=as_given))
        # `_rows` has the user's row at each place of the arrays, and `_starts` each list's first
        # place, and then the end.
        self._rows = np.argsort(numbers, kind="stable")
        self._starts = np.concatenate([[0], np.bincount(numbers).cumsum()])
        self._features = self._columns(features, "features", index)
        self._amounts = {} if amounts is None else self._columns(amounts, "amounts", index)
        given = {"gains": gains, "errors": errors, "lengths": lengths}
        given = {name: values for name, values in given.items() if values is not None}
        self._judge({n: self._columns({n: values}, n, index)[n] for n, values in given.items()})
        if lengths is not None and self._by_list(self._judged["lengths"], "length").min() < 0:
            raise InputError("no length may be negative")

    def _judge(self, judged: dict[str, Floats]) -> None:
        """Take those of "gains", "errors" and "lengths" that are given, in that order."""
        self._judged = judged
        # A merit is a gain, or negated errors. A list's stake is its best merit less its worst.
        self._merits = judged.get("gains", -judged.get("errors", np.zeros(len(self._rows))))
        self._best = self._reduced(np.maximum, self._merits)
        self._stakes = self._ranges(self._merits)

    def _columns(self, given: Columns, what: str, index: Any) -> dict[str, Floats]:
        """Return each column of numbers by its name, with its rows in the order of the lists."""
        if isinstance(given, Mapping):
            given = {name: _column(own, index, str(name)) for name, own in given.items()}
        elif not is_frame(given := in_row_order(given, index, what)):
            raise InputError(f"{what} must be a data frame, or a dictionary from names to arrays")
        titles = frame_names(given) if is_frame(given) else given
        names = distinct_names(list(map(str, titles)), what)
        with located(what):
            table = frame_table(given, as_given=True)
            if table.size != len(self._rows):
                raise InputError(f"there are {table.size:,} rows, but {len(self._rows):,} in lists")
            # Only features may come with text beside them. They are also too many to be printed.
            are_features = what == "features"
            kept = [c for c in range(len(names)) if not are_features or table.holds_numbers(c)]
            values = table.floats(kept, as_printed=not are_features)
        if np.abs(values).max(initial=0) > MAX_SIZE:
            raise LimitError(f"the {what} hold a number beyond {MAX_SIZE:g}; use a smaller one")
        return {names[column]: own[self._rows] for column, own in zip(kept, values.T, strict=True)}

    def _by_list(self, values: NDArray[Any], what: str) -> NDArray[Any]:
        """Return the one value that all rows of each list have. `values` go list after list."""
        firsts: NDArray[Any] = values[self._starts[:-1]]
        for place in np.flatnonzero(values != self._by_row(firsts))[:1]:
            name = str(self._ids[self._starts.searchsorted(place, "right") - 1])
            raise InputError(f"the rows of the list {name!r} differ in their {what}; give it one")
        return firsts

    def _by_row(self, by_list: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(by_list, np.diff(self._starts), axis=0)

    def _reduced(self, operation: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        """Reduce each list's rows with an operation such as `np.maximum`."""
        return np.asarray(operation.reduceat(values, self._starts[:-1]))

    def _centred(self, values: NDArray[Any]) -> NDArray[Any]:
        """Take off each list's first row, which changes no ranking."""
        return np.asarray(values - self._by_row(values[self._starts[:-1]]))

    def _ranges(self, values: Floats) -> Floats:
        """Return each list's highest value less its lowest."""
        return np.asarray(self._reduced(np.maximum, values) - self._reduced(np.minimum, values))

    def _trend(self, name: str) -> float:
        """Return the share of lists where a feature rises with the merit, less that where it falls.

        The trend is 0 if a sign test cannot tell it from chance.
        """
        values, merits = self._features[name], self._merits
        means = self._reduced(np.add, merits) / np.diff(self._starts)
        covariances = self._reduced(np.add, values * (merits - self._by_row(means)))
        covariances = covariances[(self._ranges(values) > 0) & (self._stakes > 0)]
        rises, falls = int(np.sum(covariances > 0)), int(np.sum(covariances < 0))
        is_clear = abs(rises - falls) > _CLEAR_ERRORS * (rises + falls) ** 0.5
        return (rises - falls) / (rises + falls) if is_clear else 0

    @property
    def _is_sorted_by_merit(self) -> bool:
        """Whether the order of the rows gives the answers away, which new lists will not do."""
        is_perfect = np.array_equal(self._merits[self._starts[:-1]], self._best)
        return is_perfect and int(np.count_nonzero(self._stakes)) >= _SUSPICIOUSLY_MANY

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[Any]:
        raise InputError("Candidates stands for all the examples; pass it as it is")

    def __repr__(self) -> str:
        sizes = f"{len(self._rows):,} in {len(self):,} lists"
        return f"<Candidates: {sizes}, with the features {listing(self._features)}>"

    def _to_pickle(self) -> dict[str, Any]:
        places = np.argsort(self._rows)

        def as_given(columns: dict[str, Floats]) -> dict[str, Floats]:
            return {name: values[places] for name, values in columns.items()}

        return {
            "features": as_given(self._features),
            "lists": self._by_row(self._ids)[places],
            **as_given(self._judged),
            "amounts": as_given(self._amounts) or None,
            "as_given": self._as_given,
            "reading": self.reading,
        }

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Self:
        restored = cls(**{name: each for name, each in plain.items() if name != "reading"})
        restored.reading = plain["reading"]
        return restored


def as_candidates(given: object) -> Candidates:
    if not isinstance(given, Candidates):
        raise InputError(
            "Rescoring takes one Candidates(features, lists) for all the lists, not a "
            f"{type(given).__name__}"
        )
    return given


def _index_of(features: Columns) -> Any:
    """Return the rows' pandas index, by which other pandas input is put in order, or None."""
    columns = features.values() if isinstance(features, Mapping) else [features]
    return next((index for index in map(row_index, columns) if index is not None), None)


def _column(values: Any, index: Any, name: str) -> Any:
    """Return a pandas series in the order of the index, and Arrow's arrays as NumPy's."""
    return np.asarray(values) if hasattr(values, "to_pylist") else in_row_order(values, index, name)


def _numbered(lists: ArrayLike) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the lists' names in the order of first appearance, and each row's place among them."""
    names = np.fromiter(lists, object) if isinstance(lists, list | tuple) else np.asarray(lists)
    if names.ndim != 1 or not len(names):
        raise InputError("lists must hold the name of each row's list, and there must be a row")
    try:
        # A list's rows are mostly adjacent, and then only its first needs to be looked up.
        heads = np.flatnonzero(np.concatenate([[True], names[1:] != names[:-1]]))
        seen: dict[Any, int] = {}
        numbers = np.array([seen.setdefault(name, len(seen)) for name in names[heads].tolist()])
        # Only NaN differs from itself.
        is_complete = not any(name in (None, "") or name != name for name in seen)
    except TypeError:
        is_complete = False
    if not is_complete:
        raise InputError("a row has no name for its list; give each row text or a number")
    ids = names[heads[np.unique(numbers, return_index=True)[1]]]
    return ids, np.repeat(numbers, np.diff(heads, append=len(names)))
