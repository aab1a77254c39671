"""Cutting a long pair into pieces that can be aligned one by one."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from exactune.alignment._letters import GAPS, UPPER_CASE
from exactune.alignment._pair import NO_PARTNER, Pair

# Shorter pieces would give most of the reference away.
MIN_WINDOW = 10


def pieces(pair: Pair, window: int) -> Iterator[Pair]:
    """Yield pieces of about `window` columns, with the pair's group and its scored columns."""
    rows = pair._rows
    if len(cuts := _cuts(rows, window)) == 2:
        yield pair
        return
    in_first = in_second = 0
    for start, stop in pairwise(cuts):
        piece = Pair(rows[0][start:stop], rows[1][start:stop])
        first_length, second_length = map(len, piece._sequences)
        partners = pair._partners[in_first : in_first + first_length]
        piece._set_partners([j if j == NO_PARTNER else j - in_second for j in partners])
        piece.group = pair.group
        piece._names = (f"{pair._names[0]} from column {start + 1}", pair._names[1])
        in_first, in_second = in_first + first_length, in_second + second_length
        yield piece


def _cuts(rows: tuple[str, str], window: int) -> list[int]:
    """Return the first column of each piece, and then the number of columns.

    A cut tells the aligner one point of the true alignment. So it goes where that gives least
    away: as deep within a run of matching columns as can be found near the wanted length.
    """
    first, second = (np.array(list(row.translate(UPPER_CASE))) for row in rows)
    # Two rows of a family can share gaps, which count for nothing.
    columns = np.flatnonzero(~(np.isin(first, list(GAPS)) & np.isin(second, list(GAPS))))
    is_match = (first == second)[columns]
    places = np.arange(len(columns))
    # For a cut before each column, the matches right before it and those from it on.
    last_other = np.maximum.accumulate(np.where(is_match, -1, places))
    next_other = np.minimum.accumulate(np.where(is_match, len(places), places)[::-1])[::-1]
    reach = window // 4
    depths = np.minimum(places - last_other - 1, next_other - places).clip(0, reach)

    cuts, wanted = [0], window
    while wanted + window // 2 < len(columns):
        near = places[wanted - reach : wanted + reach + 1]
        best = int(near[np.lexsort((abs(near - wanted), -depths[near]))[0]])
        if depths[best] > 0:
            cuts.append(int(columns[best]))
            wanted = best + window
        else:
            wanted += 2 * reach
    return [*cuts, len(rows[0])]
