"""Tuned costs in the form that other aligners take."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

from exactune._errors import InputError, LimitError
from exactune._numbers import Number, Setting, as_floats
from exactune._pickles import reduced
from exactune._verbs import evaluate, tune
from exactune.alignment import _snippets
from exactune.alignment._aligner import Aligner, aligner_definition
from exactune.alignment._pair import Pair
from exactune.alignment._snippets import InexpressibleError
from exactune.geometry.internal import Limits
from exactune.results import Result, holding

# needle traces back by comparing sums in single precision. With costs such as 0.1 it reports the
# right score, but often prints a costlier alignment.
_NEEDLE_STEP = Fraction(1, 64)
# parasail's matrices hold 32-bit integers.
_MAX_PARASAIL_SCALE = 10**6


@dataclass(frozen=True)
class Export:
    """`code` is ready to paste, or None if the tool cannot express the model, as `note` then says.

    `accuracy` is that of `params` on the pairs, whichever way the tool breaks ties. It is None
    if nothing can be promised.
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
    """The result of tuning on these pairs and weights, for "biopython", "parasail" and "needle".

    The Python code defines `align(a, b)`. parasail takes only integers, and needle is exact only
    on binary fractions, so for them the pairs are tuned again, under `time_limit` and `n_jobs`.

    `params` is another setting to write, such as `result.advice().params`. parasail then gets it
    exactly, with all costs multiplied until they are whole.
    """
    if not isinstance(result, Result) or not isinstance(result.family, Aligner):
        raise InputError("export takes the result of tuning an Aligner, then its pairs")
    exporter = _Exporter(result, result.family, list(pairs), params, weights, time_limit, n_jobs)
    exports = {}
    for tool in (exporter.biopython, exporter.parasail, exporter.needle):
        try:
            exports[tool.__name__] = tool()
        except InexpressibleError as reason:
            exports[tool.__name__] = Export(None, str(reason))
    return exports


class _Exporter:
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
        self._model, self._mode = definition.model, definition.mode
        self._is_given = params is not None
        self._tuned = definition.checked_setting(params or result.exact_params, "params")
        self._tuned_accuracy = evaluate(family, pairs, self._tuned, weights=weights)
        self._tune = partial(
            tune, family, pairs, weights=weights, time_limit=time_limit, n_jobs=n_jobs
        )

    def biopython(self) -> Export:
        code = _snippets.biopython(self._model, self._mode, self._tuned)
        return Export(code, "", as_floats(self._tuned), self._tuned_accuracy)

    def parasail(self) -> Export:
        function = _snippets.parasail_function(self._model, self._mode)
        if self._is_given:
            return self._parasail_scaled(function)
        # Everything is multiplied by this, so that the matrix and the fixed costs are whole too.
        scale = math.lcm(*(step.factor.denominator for step in self._model.steps))
        try:
            best = self._best_multiple(Fraction(1, scale))
        except InputError as error:
            amount = "too many to search" if isinstance(error, LimitError) else "none"
            raise InexpressibleError(
                f"it needs integer costs, and the ranges hold {amount}"
            ) from None
        note = "the best integer costs" if best.status == "optimal" else "integer costs, not proved"
        note += f", with everything multiplied by {scale}" if scale > 1 else ""
        code = _snippets.parasail(self._model, function, best.exact_params, scale)
        return Export(code, note, best.params, best.score)

    def _parasail_scaled(self, function: str) -> Export:
        if (scale := _snippets.common_denominator(self._model, self._tuned)) > _MAX_PARASAIL_SCALE:
            raise InexpressibleError("it needs integer costs, and these have too many digits")
        code = _snippets.parasail(self._model, function, self._tuned, scale)
        note = f"with everything multiplied by {scale}" if scale > 1 else ""
        return Export(code, note, as_floats(self._tuned), self._tuned_accuracy)

    def needle(self) -> Export:
        export = self._needle_in_binary()
        if export.accuracy is None or self._model.steps[:2] == self._model.steps[2:4]:
            return export
        doubt = (
            "it never puts an end gap next to an inner one, so it can miss the cheapest alignment"
        )
        return Export(export.code, doubt, export.params)

    def _needle_in_binary(self) -> Export:
        code = _snippets.needle(self._model, self._mode, self._tuned)
        if self._has_multiples(self._tuned, _NEEDLE_STEP):
            return Export(code, "", as_floats(self._tuned), self._tuned_accuracy)
        reach = 3 * _NEEDLE_STEP
        nearby = {name: (value - reach, value + reach) for name, value in self._tuned.items()}
        try:
            best = self._best_multiple(_NEEDLE_STEP, nearby)
            exact_code = _snippets.needle(self._model, self._mode, best.exact_params)
        except (InputError, InexpressibleError):
            note = (
                f"it can miss the cheapest alignment unless costs are multiples of {_NEEDLE_STEP}"
            )
            return Export(code, note, as_floats(self._tuned))
        note = f"nearby multiples of {_NEEDLE_STEP}, which it adds without rounding"
        return Export(exact_code, note, best.params, best.score)

    def _has_multiples(self, setting: Setting, step: Fraction) -> bool:
        return not any(cost.at(setting) % step for cost in self._model.steps)

    def _best_multiple(self, step: Fraction, limits: Limits | None = None) -> Result:
        best = self._tune(step=step, limits=limits)
        if best.status == "interrupted":
            raise KeyboardInterrupt
        if not self._has_multiples(best.exact_params, step):
            raise InputError(f"a fixed cost is no multiple of {step}")
        return best
