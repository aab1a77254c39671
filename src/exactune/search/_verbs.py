"""`tune`, `partition` and `evaluate`."""

import os
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from exactune import _native
from exactune._errors import InputError, LimitError
from exactune._numbers import Number, as_text, exact
from exactune.geometry._lattice import Step
from exactune.geometry._space import Constraint, Limits
from exactune.search._family import Family, Request
from exactune.search._partition import Partition
from exactune.search._result import Result
from exactune.search._runner import Runner

LIMIT_ADVICE = "try fewer parameters, a smaller range or smaller examples"


def tune(
    family: Family,
    examples: Iterable[Any],
    *,
    weights: Iterable[Number] | None = None,
    groups: Iterable[Hashable] | None = None,
    baseline: Mapping[str, Number] | None = None,
    limits: Limits | None = None,
    where: Sequence[Constraint] | None = None,
    step: Step | None = None,
    gap: Number = 0,
    time_limit: Number | None = None,
    memory_limit: Number | None = None,
    cache: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    method: str = "auto",
) -> Result:
    """Find the parameters with the best mean score on the examples, and prove that none is better.

    Args:
        weights: One per example.
        groups: One per example. A group stays together in resampling. By default, each example's
            own `group`, if it has one.
        baseline: Your present setting, scored under the name "baseline".
        limits: `{name: (low, high)}` narrows a parameter. Equal ends fix it.
        where: Linear constraints, each `({name: coefficient}, "<=", bound)`; also ">=" and "==".
        step: Search only the multiples of this number, or of one number per name.
        gap: Stop once the bound and the score differ by at most this share of the score.
        time_limit: Stop after this many seconds, as Ctrl-C would, with an answer and a bound.
        memory_limit: Stop in the same way once the search takes this many bytes; by default, half
            of what is free.
        cache: A folder for the examples' maps, from which a later run resumes.
        n_jobs: The number of threads; every core by default.
        progress: Whether to show a bar; by default, on a terminal.
        method: "auto", or one of the paper's slower methods: "walk", "execution_tree",
            "execution_dag", "ray_search" or "sweep".
    """
    _require_family(family)
    family._check_method(method, step)
    share = checked_gap(gap)
    own = None if baseline is None else family._setting(baseline, "baseline")
    runner = Runner(n_jobs, progress, time_limit, memory_limit, cache)
    request = Request(examples, weights, runner, limits, where, step, own, share, method, groups)
    if (result := family._tune(request)).status == "limit":
        warnings.warn(
            f"the search stopped at the memory limit or at {family._too_many_cells}, so nothing is "
            f"proved; {LIMIT_ADVICE}",
            stacklevel=2,
        )
    return result


def partition(
    family: Family,
    examples: Iterable[Any],
    *,
    weights: Iterable[Number] | None = None,
    limits: Limits | None = None,
    where: Sequence[Constraint] | None = None,
    memory_limit: Number | None = None,
    cache: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    method: str = "auto",
) -> Partition:
    """Split the space into cells on which the mean score is constant or, for prices, affine.

    The options are those of `tune`. For one example, pass a list of one.
    """
    _require_family(family)
    family._check_method(method, None)
    runner = Runner(n_jobs, progress, None, memory_limit, cache)
    try:
        with runner.limited():
            return family._partition(
                Request(examples, weights, runner, limits, where, method=method)
            )
    except (_native.TooManyCellsError, MemoryError):
        raise LimitError(
            f"the partition outgrew the memory limit or has {family._too_many_cells}; "
            f"{LIMIT_ADVICE}, or call tune, which does not list the cells of their sum"
        ) from None


def evaluate(
    family: Family,
    examples: Iterable[Any],
    params: Mapping[str, Number],
    *,
    weights: Iterable[Number] | None = None,
) -> Fraction:
    """The mean score at one setting, from the plain algorithm."""
    _require_family(family)
    request = Request(examples, weights, Runner(n_jobs=1, progress=False))
    return family._evaluate(request, family._setting(params, "params"))


def checked_gap(gap: Number) -> Fraction:
    if not 0 <= (share := exact(gap, "the gap")) <= 1:
        raise InputError(
            f"the gap is a share from 0 to 1, such as 0.01 for 1%, not {as_text(share)}"
        )
    return share


def _require_family(family: object) -> None:
    if not isinstance(family, Family):
        raise InputError(f"the first argument must be a family of algorithms, not {family!r}")
