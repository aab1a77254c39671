"""The five functions that users call: `tune`, `compare`, `partition`, `evaluate` and `load`.

Each checks its arguments and hands the work to the layers below. A *family* is the public object
that stands for an algorithm with parameters, such as `Linkage`, and `definition_of` gives its
private workings. The search itself is `run`, in `_solve/_course.py`.
"""

import os
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from exactune import _native
from exactune._errors import LimitError, listing, located
from exactune._numbers import Number, checked_seed
from exactune._results import (
    FOLDS,
    Comparison,
    Family,
    Partition,
    Record,
    Result,
    checked_folds,
    compared,
    definition_of,
    holding,
    load_record,
    options_by_choice,
    result_of,
    reusable,
)
from exactune._runtime import Runner
from exactune._solve import Goal, Request, Require, checked_gap, run
from exactune.geometry.internal import Constraint, Limits, Step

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
    require: Require | None = None,
    step: Step | None = None,
    offset: Step = 0,
    gap: Number = 0,
    time_limit: Number | None = None,
    memory_limit: Number | None = None,
    cache: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    method: str = "auto",
) -> Result:
    """Find the parameters with the best mean score on the examples, and prove that none is better.

    Numbers may be `int`, `float`, `Fraction`, `Decimal` or NumPy scalars. A float means the decimal
    that it prints as, so 0.1 is exactly 1/10.

    Args:
        family: The algorithm, such as a `Linkage`, an `Aligner` or a `Tariff`.
        examples: What to score it on. Each family says what an example is.
        weights: How much each example counts. None may be negative.
        groups: A name for each example. Examples of one group are held out together, so give
            dependent examples one group. By default, each example's own `group`, if it has one.
        baseline: Your present setting, scored under the name "baseline". The advice gives it up
            only for a clear gain.
        limits: `{name: (low, high)}` narrows a parameter's range. Equal ends fix the parameter.
        where: Linear constraints, each `({name: coefficient}, "<=", bound)`; also ">=" and "==".
        require: `{name: (low, high)}` searches only the settings whose outcome of that name, such
            as "precision", is in that range on the examples. Either end may be None. Only
            `CutPoints` and `Rescoring` have outcomes.
        step: Search only the multiples of this number, or of one number per name, ties included.
            Of several best multiples, the most central is returned. For weights, `1 / step` must
            be whole.
        offset: For prices, shifts those multiples: `step=1, offset=0.99` searches 0.99, 1.99 and
            so on. A price of 0 stays allowed. Give one number, or a number by name.
        gap: Stop once the bound and the score differ by at most this share of the score.
        time_limit: Stop after this many seconds, as Ctrl-C would, with a good answer and a
            bound. Baselines that cannot be scored by then are left out, with a warning. By default
            a proof that is out of reach is given up, with the status "unproved". `math.inf`
            insists on the proof.
        memory_limit: Give up the proof once the process has grown by this many bytes. The default
            is half of what the machine, `ulimit -v` and a container's limit leave free. Worker
            processes each get an equal part.
        cache: A folder for the examples' maps, from which a later search resumes.
        n_jobs: The number of workers; one per core by default. The answer does not depend on it.
        progress: Whether to show a bar on standard error; by default, on a terminal.
        method: "auto", or one of the paper's slower methods: "walk", "execution_tree",
            "execution_dag", "ray_search" or "sweep". Those are never given up.

    Returns:
        The best setting, with its score, a bound, and a status that says whether it is proved best.

    Raises:
        InputError: If an example or an option is not valid, or no setting meets the requirements.
            `LimitError`, if the input is past a limit.

    Example:
        >>> import exactune as et
        >>> from exactune.pricing import Tariff
        >>> et.tune(Tariff(), [[10, 16], [6, 12], [7, 12]], step=1)
        <Result fee=12, unit=0: profit 12, optimal>
    """
    algorithm = definition_of(family)
    own = None if baseline is None else algorithm.checked_setting(baseline, "baseline")
    runner = Runner(n_jobs, progress, time_limit, memory_limit, cache)
    request = Request(
        examples,
        reusable(weights),
        runner,
        limits,
        where,
        algorithm.searched_step(step),
        own,
        checked_gap(gap),
        method,
        groups,
        offset or 0,
        require,
    )
    problem, answer, left_out = run(algorithm, request)
    if left_out:
        warnings.warn(
            f"the search was stopped before it had scored {listing(left_out)}", stacklevel=2
        )
    if answer.status == "limit":
        warnings.warn(
            f"the search stopped at the memory limit or at {algorithm.too_many_cells}, so nothing "
            f"is proved; {LIMIT_ADVICE}",
            stacklevel=2,
        )
    return result_of(Record.of(family, request, problem, answer))


def compare(
    families: Mapping[str, Family],
    examples: Iterable[Any],
    *,
    folds: int = FOLDS,
    seed: int = 0,
    **options: Any,
) -> Comparison:
    """Tune several families on the same examples, and choose by their advice's held-out scores.

    Args:
        families: By name, the simplest or most familiar first. They must share one score.
        examples: As for `tune`.
        folds: The number of folds, which are the same for all families.
        seed: Decides the folds.
        **options: Those of `tune`, such as `groups` or `step`. A time limit holds for each family.
            Limits, constraints, steps and a baseline go to the families that have their parameters.
            `baseline={name: setting}` gives a baseline to the named families only.

    Returns:
        Each family's result, and the one to choose. If no example can be held out, or after Ctrl-C,
            the choice goes by the scores on the examples, among the families tuned so far.

    Raises:
        InputError: If the families' scores differ in kind, if a family has only some of a
            constraint's parameters, and wherever `tune` raises it.

    Example:
        >>> import exactune as et
        >>> from exactune.pricing import Tariff
        >>> buyers = [[10, 10, 10, 10], [6, 12, 18, 24]] * 10
        >>> et.compare({"one": Tariff(1), "two": Tariff(2)}, buyers, step=1).best
        'two'
    """
    folds = checked_folds(folds)
    seed, examples, results = checked_seed(seed), reusable(examples), {}
    for name, own in options_by_choice(families, options).items():
        with located(str(name)):
            results[name] = tune(families[name], examples, **own)
        if results[name].status == "interrupted":
            break
    return compared(results, folds, seed)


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

    The options are those of `tune`. For one example, pass a list of one. Cells multiply quickly
    with the number of examples, and the work is never given up; `tune` does not list them.

    Returns:
        All the cells, each with its score and its share of the space.

    Raises:
        InputError: As for `tune`.
        LimitError: If there are too many cells to hold.

    Example:
        >>> import exactune as et
        >>> from exactune.alignment import Aligner, Pair
        >>> et.partition(Aligner(), [Pair.unaligned("HEAGAWGHEE", "PAWHEAE")])
        <Partition of 4 cells over open, extend>
    """
    algorithm = definition_of(family)
    algorithm.check_method(method, None)
    runner = Runner(n_jobs, progress, None, memory_limit, cache)
    request = Request(examples, weights, runner, limits, where, method=method)
    try:
        with runner.limited():
            problem = algorithm.prepare(request, Goal.PARTITION)
            return Partition(problem.tiling(), holding(family, problem.algorithm))
    except (_native.TooManyCellsError, MemoryError):
        raise LimitError(
            f"the partition outgrew the memory limit or has {algorithm.too_many_cells}; "
            f"{LIMIT_ADVICE}, or call tune, which does not list the cells of their sum"
        ) from None


def evaluate(
    family: Family,
    examples: Iterable[Any],
    params: Mapping[str, Number],
    *,
    weights: Iterable[Number] | None = None,
) -> Fraction:
    """Run the plain algorithm at one setting, and return its mean score as an exact fraction.

    Args:
        family: The algorithm.
        examples: What to score it on.
        params: A value for each parameter, by name. Where only the ratios of weights matter, 3 and
            1 mean 0.75 and 0.25. Beside a threshold or cuts, and for your own function, weights
            must add up to 1.
        weights: How much each example counts.

    Raises:
        InputError: If a parameter is missing or unknown, or an example is not valid.

    Example:
        >>> import exactune as et
        >>> from exactune.pricing import Tariff
        >>> et.evaluate(Tariff(), [[10, 16], [6, 12], [7, 12]], {"fee": 9, "unit": 2})
        Fraction(13, 3)
    """
    algorithm = definition_of(family)
    setting = algorithm.checked_setting(params, "params")
    request = Request(examples, weights, Runner(n_jobs=1, progress=False))
    return algorithm.prepare(request, Goal.SCORE).evaluate(setting)


def load(path: str | os.PathLike[str], *, family: Family | None = None) -> Result:
    """Open what `Result.save` wrote. Nothing in the file is run.

    Args:
        path: The file.
        family: The tuned family again, if it holds a function of yours, which no file can.

    Returns:
        The result. It holds no examples, so pass those again for resampling and pictures.

    Raises:
        InputError: If the file is missing, damaged, edited or from a later release.

    Example:
        >>> import exactune as et
        >>> from exactune.pricing import Tariff
        >>> et.tune(Tariff(), [[10, 16], [6, 12], [7, 12]], step=1).save("tariff.json")
        >>> et.load("tariff.json")
        <Result fee=12, unit=0: profit 12, optimal>
    """
    return result_of(load_record(path, family))
