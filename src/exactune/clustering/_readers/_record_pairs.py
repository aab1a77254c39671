"""Reading candidate pairs: two records' ids in each row, and a column for each distance.

In record linkage, the *records* are the points and a record's *entity* is its true cluster. Only
the *candidate pairs*, those that might match, have distances. Entities come from a table of
records, or from a *verdict* on each pair. A *block* is a set of records that the candidate pairs
connect, and a *whole* is all the records of one input. Tuning takes each block as an example.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from exactune._errors import InputError, listing, located, refuse_doubt
from exactune._io import (
    KEY,
    LABEL,
    Data,
    RawRow,
    Reading,
    ReadList,
    ReadOptions,
    Role,
    Source,
    Table,
    comparable,
    header_name,
    is_header,
    is_number,
    key_holding,
    without_zero_decimals,
)
from exactune._numbers import Floats
from exactune.clustering._examples import (
    UNLABELLED,
    Distances,
    Missing,
    Origin,
    checked_missing,
    true_pairs,
)
from exactune.clustering._matrices import NOISE, check_values
from exactune.clustering._readers._inputs import (
    Titles,
    labels_in,
    listed,
    open_source,
    take_named,
    with_labels,
)
from exactune.clustering._readers._matrix_files import refuse_similarities
from exactune.clustering._sparse import Indices

# The two columns of ids. Each role has its name, its option, and a pattern of its usual titles:
# id_l, id1, ltable_id and the like, or the levels of a pandas index. Patterns match titles in
# `comparable` form, which is lower case with spaces for underscores.
_LEFT = Role("left id", "pairs", [r"(.* )?id ?(l|left|1|x)|(left|ltable)( id)?|level 0"])
_RIGHT = Role("right id", "pairs", [r"(.* )?id ?(r|right|2|y)|(right|rtable)( id)?|level 1"])
# How Splink, Magellan and pandas' merge mark a field of the left record and of the right one.
_SIDES = [("{} l", "{} r"), ("{} left", "{} right"), ("ltable {}", "rtable {}"), ("{} x", "{} y")]
# How a column of labels says whether a pair is a match.
_VERDICTS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def read_record_pairs(
    data: Data,
    pairs: Sequence[str] | None = None,
    *,
    missing: Missing,
    label: str | None = None,
    labels: Data = None,
    columns: Titles = None,
    key: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    as_given: bool = False,
) -> ReadList[Distances]:
    """Read candidate pairs of records: with labels for `tune`, or without them for `apply`.

    A pair that stands twice is used once. Neither a `match_key` nor the records' own fields, such
    as `age_l` and `age_r`, are taken for distances. A distance just below 0, down to a millionth of
    its column's largest, is 0.

    Args:
        data: A table's path, a data frame, a mapping of columns, or a list of these.
        pairs: The two columns of ids, unless they have titles such as `id_l` and `id_r`.
        missing: The distance, or name to distance, for empty cells and for unlisted pairs.
        label: The column that marks the matches or, with `labels`, that of each record's entity.
        labels, key: For each input, a table with a row per record, and its column of ids.
        columns: The distances, or a mapping from new names to them. By default all numbers but ids.
        sheet, decimal, as_given: The options of every reader; see "Files" in the manual.

    Returns:
        With labels, the blocks. Without, each input whole, with the ids in `reading.facts["rows"]`.

    Raises:
        InputError: If a table is damaged, contradicts itself or holds similarities.

    Example:
        >>> from exactune.clustering import read_record_pairs
        >>> table = {"left": [1, 3], "right": [2, 4], "name": [0.1, 0.8], "match": [1, 0]}
        >>> read_record_pairs(table, label="match", missing=1)
        [<Distances: 2 points, 1 labels>, <Distances: 2 points, 2 labels>]
    """
    if labels is not None and label is None:
        raise InputError("name with --label the column of each record's entity")
    options, wholes, all_ids = ReadOptions(sheet, decimal, as_given), [], list[str]()
    notes, unused, count = list[str](), list[str](), 0
    # `records` is an input's table of records with their entities, or None.
    for each, records in with_labels(listed(data), labels):
        source = _open(each, pairs, label if records is None else None, options)
        with source.located() as table:
            used = _distance_columns(source, columns)
            # `first` and `second` have each row's two records, as positions in `ids`.
            ids, first, second = _numbered(*(table.filled(source[r]) for r in (_LEFT, _RIGHT)))
            values = _distances(table, list(used.values()), first == second)
            rows = _distinct_rows(table, values, first, second)
            entities = _entities(table, source[LABEL], first, second) if LABEL in source else None
        notes, unused = notes + source.notes(), unused + source.unused_titles
        if records is not None:
            ids, entities, note = _with_records(ids, records, label, key, options)
            notes.append(note)
        ends = np.minimum(first, second)[rows], np.maximum(first, second)[rows]
        sparse = (coo_array((own[rows], ends), (len(ids),) * 2) for own in values.T)
        matrices, fills = dict(zip(used, sparse, strict=True)), _fills(missing, list(used))
        with located(source.name):
            wholes.append(whole := Distances(matrices, entities, fills, as_given=as_given))
        whole._origin = Origin(Path(source.name).name, [], len(all_ids) + np.arange(len(ids)))
        all_ids, count = all_ids + ids, count + len(rows)
        # The first input fixes the columns for the others, and the options that `apply` reuses.
        if len(wholes) == 1:
            columns = dict(zip(used, map(table.title, used.values()), strict=True))
            sides = list(pairs or (table.title(source[role]) for role in (_LEFT, _RIGHT)))
            kept = {"columns": list(used), "pairs": sides, "missing": fills}
    facts = {"columns": kept["columns"], "unused_columns": list(dict.fromkeys(unused))}
    if labels is None and label:
        notes += ["Recall knows only the matches that the table lists or connects"]
    reading = Reading(list(dict.fromkeys(notes)), options=kept | {"decimal": options.mark})
    if label is None:
        return ReadList(wholes, replace(reading, facts=facts | {"rows": {"id": all_ids}}))
    return _blocks(wholes, count, replace(reading, facts=facts))


def _blocks(wholes: list[Distances], pairs: int, reading: Reading) -> ReadList[Distances]:
    """Split labelled records into blocks, and add their counts to the reading."""
    blocks = [block for whole in wholes for block in whole.blocks()]
    if not (reached := sum(true_pairs(each._codes) for each in blocks)):
        raise InputError("no two records of a block have one label, so there is nothing to learn")
    records = sum(each._size for each in wholes)
    true = reached + sum(each._pairs_across for each in blocks)
    notes = [f"Records: {records:,}, with {pairs:,} candidate pairs in {len(blocks):,} blocks"]
    if unlabelled := sum(each._codes.count(UNLABELLED) for each in wholes):
        notes.append(f"Records with no label, clustered but not scored: {unlabelled:,}")
    if missed := true - reached:
        notes.append(f"True pairs in different blocks, always missed: {missed:,} of {true:,}")
    facts = {"examples": len(blocks), "records": records, "unlabelled_rows": unlabelled}
    facts |= {"true_pairs": true, "true_pairs_in_blocks": reached, **reading.facts}
    return ReadList(blocks, Reading([*notes, *reading.notes], facts=facts, options=reading.options))


def _open(
    data: Data, pairs: Sequence[str] | None, label: str | None, options: ReadOptions
) -> Source:
    """Open a table of pairs, and find the columns of its ids and of any verdicts."""
    if pairs is not None and (isinstance(pairs, str) or not len(pairs) == len(set(pairs)) == 2):
        raise InputError("--pairs names the two columns of ids, as in --pairs left,right")
    left, right = (None, None) if pairs is None else map(str, pairs)
    source = open_source(data, options, header_name(left) or label, _is_header if left else None)
    with source.located() as table:
        # pandas numbers the columns that follow an index, so there "1" is a title and a place.
        places = {str(at + 1): at for at, title in enumerate(table.names) if not is_number(title)}
        if left in places and right in places:
            source.give(_LEFT, places[left])
            source.give(_RIGHT, places[right])
        else:
            source.assign({_LEFT: left, _RIGHT: right})
        source.assign({LABEL: label}, optional=[LABEL])
    return source


def _is_header(first: RawRow, rest: list[RawRow]) -> bool:
    corner = comparable(first.cells[0])
    return not corner or bool(re.fullmatch(_LEFT.titles[0], corner)) or is_header(first, rest)


def _distance_columns(source: Source, columns: Titles) -> dict[str, int]:
    """Take the distances, which are neither similarities nor the records' own fields.

    A field comes as a pair of columns, such as age_l and age_r.
    """
    # `fields` lists the columns that are no distances, starting with any `match_key`. `titled`
    # finds unused columns by a pattern, and `named` any column by its title.
    table, fields = source.table, source.titled("match key")
    for left, right in _SIDES:
        # Only the marks that the ids have count, since `dist_x` and `dist_y` may well be distances.
        if re.fullmatch(pattern := left.format("(.+)"), comparable(table.names[source[_LEFT]])):
            for own in source.titled(pattern):
                stem = re.sub(f"^{pattern}$", r"\1", comparable(table.names[own]))
                for other in table.named(right.format(stem)):
                    fields += [own, other]
                    if re.fullmatch(r"source( dataset)?|dataset", stem):
                        _refuse_shared_ids(source, own, other)
    rest = [table.title(column) for column in table.measured(source.free) if column not in fields]
    if fields and not (columns or rest):
        raise InputError("only the records' own fields hold numbers; add a column of distances")
    used = take_named(source, columns or rest, "a distance")
    for column in used.values():
        refuse_similarities(table, column)
    return used


def _refuse_shared_ids(source: Source, left: int, right: int) -> None:
    """Refuse an id that stands for a record in each of two tables, which these columns name."""
    table, homes = source.table, dict[str, str]()
    for role, column in ((_LEFT, left), (_RIGHT, right)):
        ids = without_zero_decimals(table.cells(source[role]))
        for row, (name, home) in enumerate(zip(ids, table.cells(column), strict=True)):
            if homes.setdefault(name, home) != home:
                refuse_doubt(
                    f"{table.place(row, column)} has the id {name!r} in {home!r}, and another row "
                    f"in {homes[name]!r}; equal ids are one record, so give each table's a prefix",
                    as_given=table.as_given,
                )


def _fills(missing: Any, names: list[str]) -> dict[str, float]:
    """Return each column's missing distance. An option may spell an underscore as a hyphen."""
    if isinstance(missing, Mapping):
        meant = {name.replace("_", "-"): name for name in names} | {name: name for name in names}
        missing = {meant.get(name, name): distance for name, distance in missing.items()}
    fills = checked_missing(missing, names)
    if lacking := [name for name in names if name not in fills]:
        raise InputError(
            f"--missing gives no distance for {listing(lacking)}; say how far apart the pairs are "
            "that are not listed, as in --missing 1 for distances from 0 to 1"
        )
    return fills


def _with_records(
    ids: list[str], data: Data, label: str | None, key: str | None, options: ReadOptions
) -> tuple[list[str], list[str], str]:
    """Add the records that are in no pair, and return all with their labels, and a note."""
    source, by_id = open_source(data, options, label), dict[str, str]()
    with source.located() as table:
        source.assign({LABEL: label, KEY: key}, optional=[KEY])
        column = key_holding(source, ids)
        names = without_zero_decimals(table.filled(column))
        for row, (name, entity) in enumerate(zip(names, labels_in(source), strict=True)):
            if by_id.setdefault(name, entity) != entity:
                raise InputError(
                    f"{table.place(row, column)} repeats {name!r} with another label; keep one"
                )
    ids = list(dict.fromkeys(chain(ids, by_id)))
    note = f"The records of {source.name} are matched to the pairs by {table.title(column)!r}"
    return ids, [by_id.get(name, "") for name in ids], note


def _numbered(left: list[str], right: list[str]) -> tuple[list[str], Indices, Indices]:
    """Return the distinct ids, and each row's two records by number."""
    spellings = list(dict.fromkeys(chain.from_iterable(zip(left, right, strict=True))))
    numbers: dict[str, int] = {}
    places = {
        spelling: numbers.setdefault(name, len(numbers))
        for spelling, name in zip(spellings, without_zero_decimals(spellings), strict=True)
    }
    first, second = (np.fromiter(map(places.get, side), np.int32) for side in (left, right))
    return list(numbers), first, second


def _distances(table: Table, used: list[int], is_loop: Any) -> Floats:
    """Return the distances, with NaN for a gap and 0 for what rounding has put just below 0.

    `is_loop` marks the rows that pair a record with itself.
    """
    values = table.floats_with_gaps(used)
    noise = NOISE * np.fmax.reduce(values, initial=NOISE)
    rule = "the row pairs a record with itself; if the ids are from two tables, give each a prefix"
    check_values(values, is_loop[:, None], noise, lambda i, j: table.place(i, used[j]), rule)
    return np.maximum(values, 0, out=values)


def _distinct_rows(table: Table, values: Floats, first: Indices, second: Indices) -> Indices:
    """Return one row for each pair of two different records.

    A pair may be listed twice, since two rules for candidates often find the same one.
    """
    # One number for each unordered pair: the lesser record in the high 32 bits, the other below.
    keys = (np.minimum(first, second).astype(np.int64) << 32) | np.maximum(first, second)
    # `rows` has each distinct pair's first row, and `pairs` each row's pair.
    _, rows, pairs = np.unique(keys, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(rows[pairs] != np.arange(len(keys)))
    earlier = rows[pairs[repeats]]
    agrees = np.isclose(values[repeats], values[earlier], rtol=NOISE, atol=NOISE**2, equal_nan=True)
    for at in np.flatnonzero(~agrees.all(axis=1))[:1]:
        raise InputError(
            f"rows {table.row_numbers[earlier[at]]} and {table.row_numbers[repeats[at]]} give one "
            "pair different distances; keep one"
        )
    return np.asarray(rows[first[rows] != second[rows]])


def _entities(table: Table, column: int, first: Indices, second: Indices) -> list[str]:
    """Return each record's label: the number of the set that the matching pairs connect."""
    cells = without_zero_decimals(table.text(column))
    for row in (row for row, cell in enumerate(cells) if cell.lower() not in _VERDICTS):
        raise InputError(
            f"{table.place(row, column)} holds {cells[row]!r}; write 1 for a match and 0 for none, "
            "or give each record's entity in a table of its own, with --labels"
        )
    is_match = np.array([_VERDICTS[cell.lower()] for cell in cells])
    shape = (max(first.max(), second.max()) + 1,) * 2
    links = coo_array((np.ones(is_match.sum()), (first[is_match], second[is_match])), shape)
    entities = connected_components(links, directed=False)[1]
    for row in np.flatnonzero(~is_match & (entities[first] == entities[second]))[:1].tolist():
        raise InputError(
            f"{table.place(row, column)} says that the two records differ, but the matches in "
            "other rows connect them; correct one of these"
        )
    return list(map(str, entities.tolist()))
