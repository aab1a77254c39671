"""`export`, which writes tuned costs as code or options for other aligners."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

from exactune._api import evaluate, tune
from exactune._errors import InputError, LimitError
from exactune._numbers import Number, Setting, as_floats
from exactune._pickles import reduced
from exactune._results import Result, holding
from exactune.alignment import _tools
from exactune.alignment._examples import Pair
from exactune.alignment._family import TOOLS, Aligner, aligner_definition
from exactune.alignment._mappers import MAPPERS, ReadMapper
from exactune.alignment._tools import InexpressibleError, blast_options, require_blast_costs
from exactune.geometry.internal import Constraint, Limits, contains, narrowed, ranges_of

# needle traces back by comparing sums in single precision. With costs such as 0.1 it reports the
# right score, but often prints a costlier alignment.
_NEEDLE_STEP = Fraction(1, 64)
# parasail's matrices hold 32-bit integers.
_MAX_PARASAIL_SCALE = 10**6


@dataclass(frozen=True)
class Export:
    """Tuned costs, written for one other aligner.

    Attributes:
        code: Code or options to paste, or None if the tool cannot express the costs.
        note: Why it cannot, or else how the costs were adapted to it.
        params: The costs that `code` stands for.
        accuracy: The least accuracy that the tool reaches on the pairs, however it breaks ties.
            It is None if the tool may miss the cheapest alignment.
    """

    code: str | None
    note: str = ""
    params: dict[str, float] | None = None
    accuracy: Fraction | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("alignment.Export", vars(self))


def export(
    result: Result,
    pairs: Iterable[Pair],
    *,
    params: Mapping[str, Number] | None = None,
    weights: Iterable[Number] | None = None,
    time_limit: Number | None = None,
    n_jobs: int | None = None,
) -> dict[str, Export]:
    """Write tuned costs as code or options for other aligners.

    Most tools take only whole numbers, and needle is exact only on binary fractions. Where the
    costs do not suit a tool, the pairs are tuned again among those that do.

    Args:
        result: What `tune` returned for an `Aligner`.
        pairs: The pairs that it was tuned on.
        params: Another setting to write, such as `result.advice().params`. parasail then gets it
            exactly, with all costs multiplied until they are whole.
        weights: The weights that it was tuned with, if any.
        time_limit, n_jobs: As in `tune`, for each further search.

    Returns:
        An entry for each of "biopython", "parasail", "needle", "blast", "minimap2", "bwa" and
        "wfa2", with its `code`, `params` and `accuracy`. Where a tool cannot express the costs,
        `code` is None and `note` says why.

    Raises:
        InputError: If the result is not an `Aligner`'s.

    Example:
        >>> import exactune as et
        >>> pairs = [Pair("ACGTTAGC--ATGCA", "ACGTCAGCTTATGCA")]
        >>> family = Aligner(None, match=1, mismatch=4, open=(5, 7), extend=1)
        >>> export(et.tune(family, pairs, step=1), pairs)["bwa"].code
        '-A1 -B4 -O6 -E1'
    """
    options: dict[str, Any] = {"weights": weights, "time_limit": time_limit, "n_jobs": n_jobs}
    return export_to(TOOLS, result, pairs, params, **options)


def export_to(
    tools: Sequence[str],
    result: Result,
    pairs: Iterable[Pair],
    params: Mapping[str, Number] | None = None,
    *,
    weights: Iterable[Number] | None = None,
    time_limit: Number | None = None,
    n_jobs: int | None = None,
) -> dict[str, Export]:
    """Return `export`'s entries for the named tools only, which spares the others' searches."""
    if not isinstance(result, Result) or not isinstance(result.family, Aligner):
        raise InputError("export takes the result of tuning an Aligner, then its pairs")
    exporter = _Exporter(result, result.family, list(pairs), params, weights, time_limit, n_jobs)
    writers: dict[str, Callable[[], Export]] = {
        "biopython": exporter.biopython,
        "parasail": exporter.parasail,
        "needle": exporter.needle,
        "blast": exporter.blast,
        **{name: partial(exporter.mapper, mapper) for name, mapper in MAPPERS.items()},
    }
    exports = {}
    for tool in tools:
        try:
            exports[tool] = writers[tool]()
        except InexpressibleError as reason:
            exports[tool] = Export(None, str(reason))
    return exports


class _Exporter:
    """Writes one setting for each tool, and tunes again where a tool cannot take it as it is.

    A tool's method raises InexpressibleError if the tool cannot express the model.
    """

    def __init__(
        self,
        result: Result,
        family: Aligner,
        pairs: list[Pair],
        params: Mapping[str, Number] | None,
        weights: Iterable[Number] | None,
        time_limit: Number | None,
        n_jobs: int | None,
    ) -> None:
        definition = aligner_definition(family).over(result.space, ties="worst")
        family = holding(family, definition)
        weights = None if weights is None else list(weights)
        self._model, self._space = definition.model, result.space
        self._is_given = params is not None
        self._tuned = definition.checked_setting(params or result.exact_params, "params")
        self._evaluate = partial(evaluate, family, pairs, weights=weights)
        local = definition.over(result.space, mode="local")
        self._evaluate_locally = partial(evaluate, holding(family, local), pairs, weights=weights)
        self._tune = partial(
            tune, family, pairs, weights=weights, time_limit=time_limit, n_jobs=n_jobs
        )
        # Everything is multiplied by this, so that the matrix and the fixed costs are whole too.
        self._scale = math.lcm(*(step.factor.denominator for step in self._model.steps))
        # The best integer costs within no tool's limits, once they have been searched for.
        self._unlimited: Result | None = None

    @cached_property
    def _tuned_accuracy(self) -> Fraction:
        return self._evaluate(self._tuned)

    def biopython(self) -> Export:
        code = _tools.biopython_code(self._model, self._tuned)
        return Export(code, "", as_floats(self._tuned), self._tuned_accuracy)

    def parasail(self) -> Export:
        function = _tools.parasail_function(self._model)
        if self._is_given:
            return self._parasail_scaled(function)
        best = self._best_integers()
        note = _integer_note(best)
        note += f", with everything multiplied by {self._scale}" if self._scale > 1 else ""
        code = _tools.parasail_code(self._model, function, best.exact_params, self._scale)
        return Export(code, note, best.params, best.score)

    def _parasail_scaled(self, function: str) -> Export:
        """Write the given costs exactly, by multiplying them all until they are whole."""
        if (scale := _tools.common_denominator(self._model, self._tuned)) > _MAX_PARASAIL_SCALE:
            raise InexpressibleError("it needs integer costs, and these have too many digits")
        code = _tools.parasail_code(self._model, function, self._tuned, scale)
        note = f"with everything multiplied by {scale}" if scale > 1 else ""
        return Export(code, note, as_floats(self._tuned), self._tuned_accuracy)

    def blast(self) -> Export:
        """Write the given costs, or else those of BLAST's few that do best in local alignment."""
        allowed, gaps = require_blast_costs(self._model).allowed, self._model.gap
        settings = []
        for pair in allowed:
            costs = list(zip(gaps, pair, strict=True))
            own = self._tuned | {step.parameter: cost for step, cost in costs if step.parameter}
            if all(step.at(own) == cost for step, cost in costs) and contains(self._space, own):
                settings.append(own)
        if self._is_given or not settings:
            setting, note = self._tuned, "it aligns locally" * (self._model.mode != "local")
        else:
            setting = max(settings, key=self._evaluate_locally)
            note = "the best costs that it allows, in local alignment"
        return Export(blast_options(self._model, setting), note, as_floats(setting))

    def mapper(self, mapper: ReadMapper) -> Export:
        mapper.require_model(self._model)
        try:
            code, note = mapper.options(self._model, setting := self._tuned), ""
            accuracy = self._tuned_accuracy if mapper.is_exact else None
        except InexpressibleError:
            best = self._best_integers(mapper.constraints(self._model.costs))
            code = mapper.options(self._model, setting := best.exact_params)
            note = f"{_integer_note(best)}, within its limits"
            accuracy = best.score if mapper.is_exact else None
        if " -b" in code:
            note = "; ".join(filter(None, [note, "-b needs version 2.27 or later"]))
        return Export(code, note, as_floats(setting), accuracy)

    def needle(self) -> Export:
        export = self._needle_in_binary()
        if self._model.gap == self._model.end_gap:
            return export
        doubt = (
            "it never puts an end gap next to an inner one, so it can miss the cheapest alignment"
        )
        return Export(export.code, doubt, export.params)

    def _needle_in_binary(self) -> Export:
        """Write the costs for needle, moved to the best multiples of 1/64 nearby if need be."""
        code = _tools.needle_command(self._model, self._tuned)
        if self._has_multiples(self._tuned, _NEEDLE_STEP):
            return Export(code, "", as_floats(self._tuned), self._tuned_accuracy)
        reach = 3 * _NEEDLE_STEP
        nearby = {
            name: (max(self._tuned[name] - reach, low), min(self._tuned[name] + reach, high))
            for name, (low, high) in ranges_of(self._space).items()
        }
        try:
            best = self._best_multiple(_NEEDLE_STEP, nearby)
            exact_code = _tools.needle_command(self._model, best.exact_params)
        except (InputError, InexpressibleError):
            raise InexpressibleError(
                f"it can miss the cheapest alignment unless costs are multiples of {_NEEDLE_STEP}"
            ) from None
        note = f"nearby multiples of {_NEEDLE_STEP}, which it adds without rounding"
        return Export(exact_code, note, best.params, best.score)

    def _best_integers(self, where: Sequence[Constraint] = ()) -> Result:
        """Return the result of tuning again among whole costs that satisfy `where`."""
        known = self._unlimited
        if known and contains(narrowed(self._space, None, where), known.exact_params):
            return known
        try:
            best = self._best_multiple(Fraction(1, self._scale), where=where)
        except InputError as error:
            amount = "too many to search" if isinstance(error, LimitError) else "none"
            kind = "integer costs within its limits" if where else "integer costs"
            raise InexpressibleError(f"it needs {kind}, and the ranges hold {amount}") from None
        if not where:
            self._unlimited = best
        return best

    def _has_multiples(self, setting: Setting, step: Fraction) -> bool:
        return not any(cost.at(setting) % step for cost in self._model.steps)

    def _best_multiple(
        self, step: Fraction, limits: Limits | None = None, where: Sequence[Constraint] = ()
    ) -> Result:
        best = self._tune(step=step, limits=limits, where=where)
        if best.status == "interrupted":
            raise KeyboardInterrupt
        if not self._has_multiples(best.exact_params, step):
            raise InputError(f"a fixed cost is no multiple of {step}")
        return best


def _integer_note(best: Result) -> str:
    return "the best integer costs" if best.status == "optimal" else "integer costs, not proved"
