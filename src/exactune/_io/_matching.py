"""Matching the rows of two inputs: by a key that they share, or else by position.

A *key* is a column whose cells, its *names*, identify the rows. `matching_rows` lists each input's
possible keys, rates every pair of them, and follows the most trusted pair. With no pair it goes by
position, unless something suggests that the orders differ.

Throughout, `own` and `ours` belong to the first input, and `their` and `theirs` to the other.
`KEY in source` means that the user named the key with --key, and `source[KEY]` is that column.
"""

import enum
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import product
from pathlib import PurePath
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, listing, refuse_doubt
from exactune._io._cells import comparable, is_number, loose_id, without_zero_decimals
from exactune._io._layout import counts_from
from exactune._io._roles import KEY, Role, Source
from exactune._io._table import LazyList

# The titles of the row numbers that pandas and R write unasked.
_WRITTEN_INDEX = re.compile(r"|index|x|unnamed: [\d.]+|\.\.\.\d+")
# The titles of a model's output, such as ranks, predictions and folds. Two models' files may hold
# the same such values in different rows, which says nothing about the rows' order.
_MODELS_OWN = re.compile(
    r"(.*[ .])?(rank|score|preds?|predict\w*|prob|proba\w*|class|output|y ?hat|fold|resample)"
    r"([ .].*|\d*)"
)
# The distinct values that a column needs before another order of them shows shuffled rows: for
# names or whole numbers, and for decimals. Fewer may be the same by chance.
_LEAST_TELLING, _LEAST_TELLING_DECIMALS = 3, 20
# So many of a key's first names show whether it holds words or numbers.
_FIRST_NAMES = 100


class Match(NamedTuple):
    """The other input's row for each of the first one's, and a sentence on how they were found."""

    order: NDArray[np.intp]
    note: str


class _Key:
    """A column that may name the rows of its input."""

    def __init__(self, source: Source, column: int) -> None:
        table, is_named = source.table, KEY in source
        self.source, self.column = source, column
        # The title is for messages, and the heading for comparing.
        self.title, self.heading = table.title(column), comparable(table.names[column])
        self.names = without_zero_decimals(table.cells(column))
        self.distinct = set(self.names)
        self.is_unique = len(self.distinct) == len(self.names)
        self.is_titled_as_id = is_named or table.holds_ids(column)
        self.is_written_index = not is_named and bool(_WRITTEN_INDEX.fullmatch(self.heading))

    @cached_property
    def only_counts(self) -> bool:
        """Whether the names are just the row numbers, from 0 or from 1."""
        return counts_from(0, self.names) or counts_from(1, self.names)

    @property
    def is_sorted(self) -> bool:
        """Whether the names rise, as text or as numbers do (9 before 10)."""
        by_length = [(len(name), name) for name in self.names]
        return sorted(self.names) == self.names or sorted(by_length) == by_length


_KeyPair: TypeAlias = tuple[_Key, _Key]


class _Trust(enum.IntEnum):
    """How surely two columns are one key. The user's own columns go before a program's."""

    NONE = 0
    # One of the two is an index that pandas or R wrote.
    WRITTEN_INDEX = 1
    # Both look like ids, but their names differ, which `_fitting` will refuse.
    MEANT_AS_IDS = 2
    # The two have the same set of names, under different titles.
    ONE_CONTENT = 3
    # The two have the same title, and are ids or have the same set of names.
    ONE_TITLE = 4


def matching_rows(
    first: Source, other: Source, shared: Sequence[Role] = (), keys: Sequence[int] | None = None
) -> Match:
    """Find the other input's row for each row of the first, or refuse where that is in doubt.

    The columns of the `shared` roles must agree where both inputs have them under one title.
    `keys` replaces the first input's `key_columns`, with the likeliest first.
    """
    as_given = first.table.as_given
    ours, theirs = _keys(first, keys), _keys(other)
    if pairs := _shared_keys(ours, theirs, as_given=as_given):
        order = _common_order(pairs)
        for key in pairs[0]:
            key.source.take_key(key.column)
        how = " and ".join(dict.fromkeys(repr(key.title) for key in pairs[0]))
    elif first.table.size == other.table.size:
        order, how = np.arange(first.table.size), "position"
        for source in (source for source in (first, other) if not source.has_order):
            refuse_doubt(
                f"{source.name} gives its names no order, so {first.name} and {other.name} cannot "
                "be matched by position; give both the same names",
                as_given=as_given,
            )
    else:
        raise InputError(
            f"{other.name} has {other.table.size:,} rows, but {first.name} has "
            f"{first.table.size:,}; give both the same rows"
        )
    is_confirmed = _compare_shared_columns(first, other, shared, order)
    has_unique_key = pairs and pairs[0][0].is_unique
    if not has_unique_key:
        _refuse_shuffled_columns(first, other)
    if not pairs and not is_confirmed:
        _refuse_a_lone_key(ours, other)
        _refuse_a_lone_key(theirs, first)
    own, their = PurePath(first.name).name, PurePath(other.name).name
    return Match(order, f"The rows of {their} are matched to those of {own} by {how}")


def rows_in_order(
    leader: Source, sources: Sequence[Source], shared: Sequence[Role]
) -> tuple[list[Any], list[str]]:
    """Return an index that puts each source's rows in the leader's order, and notes on how."""
    found = {each: matching_rows(leader, each, shared) for each in sources if each is not leader}
    # Under a leader with no key, all go by position, and so their own keys must agree.
    keyed = [each for each in found if each.key_columns()]
    for other in keyed[1:] if keyed and not leader.key_columns() else []:
        if (np.diff(matching_rows(keyed[0], other, shared).order) < 0).any():
            raise InputError(
                f"{keyed[0].name} and {other.name} have their rows in different orders, and "
                f"{leader.name} has no ids to follow; add those, or sort all alike"
            )
    orders = [found[each].order if each in found else slice(None) for each in sources]
    return orders, [match.note for match in found.values()]


def key_holding(source: Source, names: Sequence[str]) -> int:
    """Return the column that holds these ids. It may lack some of them, and have others too.

    A column with all of the ids wins. Failing that, any with half as many as the best is a rival,
    and rivals are refused.
    """
    wanted, columns = set(names), [source[KEY]] if KEY in source else source.free
    # Columns with identical cells count as one.
    keys = {tuple(key.names): key for key in (_Key(source, column) for column in columns)}
    found = {key: len(wanted & key.distinct) for key in keys.values()}
    if not (most := max(found.values(), default=0)):
        raise InputError(f"no column has the ids, such as {names[0]!r}; add one")
    # A narrow lead is no proof: row numbers from 0 and ids from 1 share nearly all their values.
    fitting = [key for key in found if found[key] >= (most if most == len(wanted) else most / 2)]
    key, *rivals = [key for key in fitting if key.heading] or fitting
    if rivals:
        titles = listing(each.title for each in (key, *rivals))
        raise InputError(f"the ids could be those of {titles}; name the key with --key")
    spare = {loose_id(name): name for name in sorted(key.distinct - wanted)}
    for name in (name for name in sorted(wanted - key.distinct) if loose_id(name) in spare):
        refuse_doubt(
            f"{key.title!r} lacks the id {name!r}, but has {spare[loose_id(name)]!r}; spell the "
            "ids alike in both tables",
            as_given=source.table.as_given,
        )
    return key.column


def row_ids(source: Source) -> tuple[Sequence[str] | None, dict[str, str]]:
    """Return the rows' ids and their column's title, as the `ids` and `facts` of a `Reading`.

    The best column is one that is already used as a key, then one without repeats, then one that no
    program wrote, then one titled as ids.
    """
    table = source.table

    def unfitness(column: int) -> tuple[bool, ...]:
        top, heading = table.first_cells(column), comparable(table.names[column])
        is_an_index = bool(_WRITTEN_INDEX.fullmatch(heading))
        has_repeats = len(set(top)) < len(top)
        return column in source.free, has_repeats, is_an_index, not table.holds_ids(column)

    if (column := min(source.id_columns(), key=unfitness, default=None)) is None:
        return None, {}
    ids = LazyList(table.size, lambda row: table.cells(column)[row])
    return ids, {"id_title": table.title(column)}


def _keys(source: Source, columns: Sequence[int] | None = None) -> list[_Key]:
    """Return an input's possible keys, among these columns or else its `key_columns`."""
    keys = [_Key(source, own) for own in (source.key_columns() if columns is None else columns)]
    if KEY in source:
        return keys
    # A column such as `model_id` has one value, and tells no rows apart.
    keys = [key for key in keys if key.is_unique or len(key.distinct) > 1]
    return [key for key in keys if key.is_titled_as_id or not _MODELS_OWN.fullmatch(key.heading)]


def _shared_keys(ours: list[_Key], theirs: list[_Key], *, as_given: bool) -> list[_KeyPair]:
    """Return the most trusted pair of columns that is one key, then those that must agree."""
    trusts = {pair: trust for pair in product(ours, theirs) if (trust := _trust(*pair))}
    # An id may repeat, as a patient's or a fold's does, where another column tells the rows apart.
    pairs = [pair for pair in trusts if all(key.is_unique for key in pair)] or list(trusts)
    most = max((trusts[pair] for pair in pairs), default=_Trust.NONE)
    best = _fitting([pair for pair in pairs if trusts[pair] == most], as_given=as_given)
    # An `id` that each file counts for itself must not overrule the names beside it.
    taken = {key for pair in best for key in pair}
    rivals = [p for p in pairs if trusts[p] == _Trust.ONE_CONTENT and taken.isdisjoint(p)]
    return best + rivals if best else []


def _trust(own: _Key, their: _Key) -> _Trust:
    """Rate two columns by their titles and by the names that they have in common."""
    are_ids = own.is_titled_as_id and their.is_titled_as_id
    have_one_title, have_one_content = own.heading == their.heading, own.distinct == their.distinct
    if own.is_written_index or their.is_written_index:
        # Row numbers 0, 1, 2, ... say no more than the position does, unless the other input has
        # the same numbers in another order.
        if any(key.is_written_index and key.only_counts for key in (own, their)):
            is_key = have_one_content and own.names != their.names
        else:
            is_key = are_ids or have_one_content
        is_key = is_key or _share_most_words(own, their)
        return _Trust.WRITTEN_INDEX if is_key else _Trust.NONE
    if have_one_title and (are_ids or have_one_content):
        return _Trust.ONE_TITLE
    if have_one_content:
        return _Trust.ONE_CONTENT
    if have_one_title:
        # Without names in common, only single words such as files' names are taken for a key.
        are_words = not any(" " in name or is_number(name) for name in own.names[:_FIRST_NAMES])
        are_meant = are_words or 2 * len(own.distinct & their.distinct) > len(own.distinct)
    else:
        are_meant = are_ids and not (own.only_counts and their.only_counts)
    return _Trust.MEANT_AS_IDS if are_meant or _share_most_words(own, their) else _Trust.NONE


def _share_most_words(own: _Key, their: _Key) -> bool:
    """Tell whether most names are in both columns, in some spelling. Numbers may be by chance."""
    if any(is_number(name) for key in (own, their) for name in key.names[:_FIRST_NAMES]):
        return False
    shared = set(map(loose_id, own.distinct)) & set(map(loose_id, their.distinct))
    return 2 * len(shared) > len(own.names)


def _fitting(pairs: list[_KeyPair], *, as_given: bool) -> list[_KeyPair]:
    """Return the pairs that hold the same names, and refuse keys of which no pair does."""
    fitting = [(own, their) for own, their in pairs if own.distinct == their.distinct]
    if pairs and not fitting:
        own, their = pairs[0]
        strays = own.distinct ^ their.distinct
        has, lacks = (own, their) if min(strays) in own.distinct else (their, own)
        fault = (
            f"{has.source.name} has the {has.title} {min(strays)!r}, which {lacks.source.name} "
            f"lacks ({len(strays):,} such in all); give both the same rows, or name the key with "
            "--key"
        )
        if len(own.names) != len(their.names) or KEY in own.source:
            raise InputError(fault)
        refuse_doubt(fault, as_given=as_given)
    return fitting


def _common_order(pairs: list[_KeyPair]) -> NDArray[np.intp]:
    """Return the order that all pairs of keys give, and refuse pairs that disagree."""
    (own, their), *others = pairs
    order = _order(own, their)
    for rival in (pair for pair in others if not np.array_equal(_order(*pair), order)):
        titles = (own, rival[0]) if own is not rival[0] else (their, rival[1])
        raise InputError(
            f"{titles[0].title!r} and {titles[1].title!r} match the rows of {own.source.name} "
            f"and {their.source.name} in different ways; name the key with --key"
        )
    return order


def _order(own: _Key, their: _Key) -> NDArray[np.intp]:
    """Return, for each of our rows, the index of their row with the same name."""
    if own.names == their.names:
        return np.arange(len(own.names))
    for key in (key for key in (own, their) if not key.is_unique):
        raise InputError(
            f"{key.source.name} has the id {Counter(key.names).most_common(1)[0][0]!r} more than "
            f"once in {key.title!r}; give each row its own"
        )
    places = {name: row for row, name in enumerate(their.names)}
    return np.fromiter(map(places.__getitem__, own.names), np.intp, len(own.names))


def _namesakes(
    first: Source, ours: Sequence[int], other: Source, theirs: Sequence[int]
) -> list[tuple[int, int]]:
    """Return the pairs among these columns of two inputs that have one title, or one number."""
    if first.is_array or other.is_array or bool(first.table.header) != bool(other.table.header):
        return []
    places = {comparable(other.table.names[column]): column for column in theirs}
    titles = {column: comparable(first.table.names[column]) for column in ours}
    return [(column, places[title]) for column, title in titles.items() if title in places]


def _compare_shared_columns(
    first: Source, other: Source, shared: Sequence[Role], order: NDArray[np.intp]
) -> bool:
    """Refuse matched rows that differ in a shared column. Return whether there is such a column."""
    roles = [role for role in shared if role in first and role in other]
    pairs = _namesakes(first, [first[r] for r in roles], other, [other[r] for r in roles])
    for own, their in pairs:
        ours = without_zero_decimals(first.table.cells(own))
        theirs = without_zero_decimals(other.table.cells(their))
        matched = [theirs[row] for row in order.tolist()]
        if ours != matched:
            row = next(row for row, cell in enumerate(ours) if cell != matched[row])
            refuse_doubt(
                f"{other.name}: {other.table.place(int(order[row]), their)} holds "
                f"{matched[row]!r}, but the same row of {first.name} holds {ours[row]!r}; give "
                "both files a column of the same ids, and the same value for each id",
                as_given=first.table.as_given,
            )
    return bool(pairs)


def _refuse_shuffled_columns(first: Source, other: Source) -> None:
    """Refuse to go by position where a column, such as a date, has its cells in another order."""
    for own, their in _namesakes(first, first.free, other, other.free):
        title = first.table.title(own)
        if _MODELS_OWN.fullmatch(comparable(title)):
            continue
        columns = first.table.columns[own], other.table.columns[their]
        # Numbers are quicker to sort than text.
        numbers = [each.floats(".", as_printed=True) for each in columns if each.is_plain]
        if len(values := [each for each in numbers if each is not None]) < 2:
            values = [np.array(each.cells, object) for each in columns]
        ours, theirs = values
        least = _LEAST_TELLING if first.table.may_hold_names(own) else _LEAST_TELLING_DECIMALS
        is_shuffled = (ours != theirs).any() and (np.sort(ours) == np.sort(theirs)).all()
        if is_shuffled and len(np.unique(ours)) >= least:
            refuse_doubt(
                f"{other.name} has the values of {title!r} in another order than {first.name}; "
                "give both files a column of ids that tells all rows apart, or sort them alike",
                as_given=first.table.as_given,
            )


def _refuse_a_lone_key(keys: list[_Key], without: Source) -> None:
    """Refuse to go by position where one input has unsorted ids, and the other input has none."""
    for key in keys if without.table.header else []:
        if key.is_titled_as_id and key.is_unique and not key.is_sorted:
            refuse_doubt(
                f"{key.source.name} names its rows in {key.title!r}, but {without.name} does not, "
                "so their order may differ; add that column",
                as_given=without.table.as_given,
            )
