"""Refusing examples that are too large, before any distance is computed."""

import math
from collections.abc import Sequence

from exactune import _native
from exactune._errors import LimitError
from exactune._runtime import free_memory
from exactune.clustering._model import Model

# The time for a map grows about as the cube of the number of points.
MAX_MAPPED_POINTS = 4_000

_SUBSAMPLE = "use subsamples of a few hundred points (--subsample on the command line)"
# The rest is for the maps, and for what the estimate misses.
_SHARE_OF_FREE_MEMORY = 0.75
_WORD = 8
_WORDS_PER_PAIR = {_native.Linkage.average: 2, _native.Linkage.ward: 3, _native.Linkage.centroid: 3}


def check_size(points: int, model: Model, *, mapped: bool, remedy: str = _SUBSAMPLE) -> None:
    limit = MAX_MAPPED_POINTS if mapped else _native.MAX_POINTS
    if points > limit:
        memory = _gigabytes(_peak_bytes([points], model, threads=1, mapped=mapped))
        raise LimitError(
            f"{points:,} points would need {memory} of memory for their distance tables, and the "
            f"limit for {'tuning' if mapped else 'one run'} is {limit:,} points; {remedy}"
        )


def check_memory(sizes: Sequence[int], model: Model, *, threads: int, mapped: bool) -> None:
    needed = _peak_bytes(sizes, model, threads=threads, mapped=mapped)
    if needed > (allowed := _SHARE_OF_FREE_MEMORY * free_memory()):
        raise LimitError(
            f"the distance tables would need {_gigabytes(needed)}, and there is room for "
            f"{_gigabytes(allowed)}; pass fewer examples, run fewer jobs, or {_SUBSAMPLE}"
        )


def _peak_bytes(sizes: Sequence[int], model: Model, *, threads: int, mapped: bool) -> int:
    metrics = len({component.metric for component in model.components})
    kept = metrics * sum(math.comb(size, 2) for size in sizes)
    # A map's table has a row for every merge too; rounding a metric takes two temporary copies.
    words = sum(_WORDS_PER_PAIR.get(component.linkage, 1) for component in model.components)
    words = 4 * words if mapped else max(words, 3)
    words += 2 * model.mixes_metrics
    working = words * sum(math.comb(size, 2) for size in sorted(sizes)[-threads:])
    return _WORD * (kept + working)


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"
