"""Runs and judgments that are no tables: JSON, nested mappings, and lines in TREC's form.

run:        query Q0 document rank score tag
judgments:  query iteration document grade
"""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from exactune._errors import InputError, located
from exactune._numbers import Floats
from exactune.ranking._examples import finite_numbers, id_text


class Entries(NamedTuple):
    """The lines of one run, or of the judgments, as columns."""

    queries: Sequence[str]
    documents: Sequence[Any]
    values: Floats
    # Each line's number in its file, for messages.
    rows: Sequence[int] = ()
    ranks: Floats | None = None
    # True if the values are ranks, and None where no title or format says which they are.
    are_ranks: bool | None = False
    # True if the values were taken as scores only for want of another column.
    must_follow_ranks: bool = False


def plain_entries(data: Any, content: bytes | None, width: int) -> Entries | None:
    """Read any form but a table. `content` is a file's UTF-8. TREC's lines have `width` fields."""
    if isinstance(data, Mapping) and any(isinstance(own, Mapping) for own in data.values()):
        return _nested(data.items())
    if content is None:
        return None
    text = content.decode()
    if not text.lstrip().startswith("{"):
        return _trec(text, width)
    try:
        # Objects are read as pairs, since a dict would hide a key that stands twice.
        pairs = json.loads(text, object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not one JSON object of queries: {error}") from None
    return _nested(pairs)


def _nested(pairs: Iterable[tuple[Any, Any]]) -> Entries:
    """Read (query, documents) pairs. The documents are a mapping, or JSON's tuple of pairs."""
    queries, documents, values = [], [], [np.empty(0)]
    for query, own in pairs:
        if not isinstance(own, Mapping | tuple):
            raise InputError("it must have the form {query: {document: value}}")
        with located(f"query {query!r}"):
            values.append(finite_numbers(own := own if isinstance(own, tuple) else own.items()))
        queries += [id_text(query)] * len(own)
        documents += [document for document, _ in own]
    return Entries(queries, documents, np.concatenate(values))


def _trec(text: str, width: int) -> Entries | None:
    """Split lines as trec_eval does: at white space, with no quoting and a tag of any length.

    Return None for any other text, and for a faulty line, which reading it as a table will name.
    """
    # The first line rules out most tables, which would take long to split.
    if (first := re.search(r"(?m)^[^#\s].*", text)) and len(first[0].split()) < width:
        return None
    numbered = enumerate(text.splitlines(), 1)
    lines = {row: line for row, line in numbered if line.lstrip()[:1] not in ("", "#")}
    cells = [cell for line in lines.values() for cell in line.split(None, width - 1)]
    # `rest` has a run's ranks, scores and tags, or the judgments' grades.
    queries, iterations, documents, *rest = (cells[place::width] for place in range(width))
    tags = set[str](*rest[2:])
    if (
        len(cells) != width * len(lines)
        # The second field is "Q0" or a number.
        or not all(re.fullmatch(r"[Qq]?[\d.]+", each) for each in set(iterations))
        # R and pandas write quotes of their own, and web pages bring characters of no width.
        or any(all(each[0] == each[-1] == '"' for each in ids) for ids in (queries, documents))
        or any(mark in text for mark in ('""', "\u200b", "\ufeff"))
        # A score in the place of the tag shows that an id has a space.
        or (len(tags) > 1 and any(re.match(r"-?[\d.]\S*\s+\S", tag) for tag in tags))
    ):
        return None
    with suppress(ValueError):
        *ranks, values = (np.fromiter(map(float, each), np.float64) for each in rest[:2])
        if np.isfinite(values).all():
            # Runs share most of their ids, so one copy of each saves memory.
            shared = list(map(sys.intern, documents))
            return Entries(queries, shared, values, list(lines), ranks[0] if ranks else None)
    return None
