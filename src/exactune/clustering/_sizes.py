"""The limits on points and memory, which arise wherever a *table* of all pairs is needed."""

import math
from collections.abc import Sequence

from exactune import _native
from exactune._errors import LimitError
from exactune._runtime import free_memory
from exactune.clustering._examples import Example
from exactune.clustering._model import Model

# The time for a map grows about as the cube of the number of points.
_MAX_MAPPED_POINTS = 4_000
# A proof would spend all its work on reading more unlisted pairs than this.
_MAX_UNLISTED_PAIRS = 20_000_000
# The tables may take this share. Maps and errors of the estimate need the rest.
_SHARE_OF_FREE_MEMORY = 0.75
_BYTES_PER_WORD = 8
# The words that a linkage's working table keeps per pair of clusters, where that is not 1.
_WORDS_PER_PAIR = {_native.Linkage.average: 2, _native.Linkage.ward: 3, _native.Linkage.centroid: 3}

SUBSAMPLE = "use subsamples of a few hundred points (--subsample on the command line)"


def are_too_sparse_to_map(examples: Sequence[Example], model: Model) -> bool:
    """Say whether plain runs can take the listed pairs, while the tables of a proof cannot."""
    listed = [] if model.table_linkage() else [each._pairs for each in examples if each._pairs]
    is_any_large = any(each.size > _MAX_MAPPED_POINTS for each in listed)
    return is_any_large or sum(each.unlisted for each in listed) > _MAX_UNLISTED_PAIRS


def sparse_remedy(linkage: str | None, otherwise: str) -> str:
    """Say what to do about a linkage that cannot run on listed pairs."""
    needs = f"{linkage} linkage needs all pairs, unlike single, complete and average linkage"
    return f"{needs}, so use those, or {otherwise}"


def check_size(points: int, model: Model, remedy: str, *, mapped: bool = False) -> None:
    """Refuse a table of too many points to be run or mapped, before any distance is found."""
    if points > (limit := _MAX_MAPPED_POINTS if mapped else _native.MAX_POINTS):
        memory = _gigabytes(_peak_bytes([points], model, 1, mapped))
        raise LimitError(
            f"{points:,} points would need {memory} of memory for their distance tables, and the "
            f"limit for {'tuning' if mapped else 'one run'} is {limit:,} points; {remedy}"
        )


def check_memory(
    sizes: Sequence[int], model: Model, remedy: str, *, threads: int = 1, mapped: bool = False
) -> None:
    """Refuse examples of these sizes if their tables would not fit in memory."""
    needed = _peak_bytes(sizes, model, threads, mapped)
    if needed > (allowed := _SHARE_OF_FREE_MEMORY * free_memory()):
        raise LimitError(
            f"the distance tables would need {_gigabytes(needed)}, and there is room for "
            f"{_gigabytes(allowed)}; {remedy}"
        )


def far_pairs_refusal() -> LimitError:
    """Return the refusal for the native `TooManyPointsError`, which no earlier check foresees."""
    return LimitError(
        "some listed pairs are further apart than `missing`, so merging at that height or above "
        f"needs a table of all pairs, and the limit is {_native.MAX_POINTS:,} points; stop at a "
        "threshold below `missing`, or raise `missing` to the greatest listed distance"
    )


def _peak_bytes(sizes: Sequence[int], model: Model, threads: int, mapped: bool) -> int:
    metrics = len({component.metric for component in model.components})
    # Every example keeps its distances, and each thread has working tables for one example.
    kept = metrics * sum(math.comb(size, 2) for size in sizes)
    # Per pair of points. A map has a row for every merge too, which doubles both sides of its
    # tables. Finding the distances takes temporary copies, so a plain run needs at least 3.
    words = sum(_WORDS_PER_PAIR.get(component.linkage, 1) for component in model.components)
    words = 4 * words if mapped else max(words, 3)
    words += 2 * model.mixes_metrics
    working = words * sum(math.comb(size, 2) for size in sorted(sizes)[-threads:])
    return _BYTES_PER_WORD * (kept + working)


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"
