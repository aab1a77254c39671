"""Tuned costs as code or options for other aligners, moved to costs that each one takes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from exactune._api import evaluate, tune
from exactune._errors import InputError
from exactune._numbers import Number, Setting, as_floats
from exactune._results import (
    PYTHON,
    Export,
    Exporter,
    Family,
    InexpressibleError,
    Params,
    Result,
    exporter_for,
    holding,
    reusable,
)
from exactune.alignment import _tools
from exactune.alignment._costs import CostModel
from exactune.alignment._examples import Pair
from exactune.alignment._family import TOOLS, Aligner, aligner_definition
from exactune.alignment._mappers import MAPPERS, ReadMapper
from exactune.geometry.internal import Constraint, contains, ranges_of

# needle traces back by comparing sums in single precision. With costs such as 0.1 it reports the
# right score, but often prints a costlier alignment. So it gets only multiples of 1 over this.
_NEEDLE_SCALE = 64
# parasail's costs are 32-bit integers, so they are multiplied by no more than this.
_MAX_PARASAIL_SCALE = 10**6
# The spaces in a typical gap between related proteins.
_TYPICAL_GAP = 4


def export(
    result: Result,
    pairs: Iterable[Pair],
    *,
    params: Params = None,
    weights: Iterable[Number] | None = None,
    time_limit: Number | None = None,
    n_jobs: int | None = None,
) -> dict[str, Export]:
    """Write tuned costs for all other aligners, as `Result.export` does for each.

    Most tools take only whole numbers, and needle is exact only on binary fractions. Where the
    costs do not suit a tool, the pairs are tuned again among those that do. needle never puts an
    end gap beside an inner one, so with costs for end gaps it may miss the cheapest alignment.

    Args:
        result: What `tune` returned for an `Aligner`.
        pairs: The pairs that it was tuned on.
        params: The setting, as for `Result.apply`. By default it is the advice. parasail gets any
            but the optimum with all costs multiplied until they are whole.
        weights: The weights that it was tuned with, if any.
        time_limit, n_jobs: As in `tune`, for each further search.

    Returns:
        An entry for each of "biopython", "parasail", "needle", "blast", "minimap2", "bwa", "wfa2"
        and "matrix", with its `code`, `params` and `accuracy`. Where a tool cannot express the
        costs, `code` is None and `note` says why.

    Raises:
        InputError: If the result is not an `Aligner`'s.

    Example:
        >>> import exactune as et
        >>> pairs = [Pair("ACGTTAGC--ATGCA", "ACGTCAGCTTATGCA")]
        >>> family = Aligner(None, match=1, mismatch=4, open=(5, 7), extend=1)
        >>> export(et.tune(family, pairs, step=1), pairs)["bwa"].code
        '-A1 -B4 -O6 -E1'
    """
    if not isinstance(result, Result) or not isinstance(result.family, Aligner):
        raise InputError("export takes the result of tuning an Aligner, then its pairs")
    exporter = replace(
        exporter_for(result, params),
        known_examples=list(pairs),
        weights=reusable(weights),
        time_limit=time_limit,
        n_jobs=n_jobs,
    )
    return {tool: exporter.export(tool) for tool in TOOLS}


class AlignerExporter(Exporter):
    """Writes costs for each tool, and tunes again where a tool cannot take them as they are."""

    family: Aligner

    @classmethod
    def tools(cls, family: Family) -> list[str]:
        """Return the tools' names. The read mapper that the costs are meant for comes first."""
        mapper = aligner_definition(family).mapper
        return sorted([*TOOLS, PYTHON], key=lambda tool: not mapper or tool != mapper.name)

    def write(self, tool: str) -> Export:
        model, setting = self._model, self.setting
        match tool:
            case "biopython":
                return self._scored(_tools.biopython_code(model, setting), setting)
            case "matrix":
                note = "in NCBI's form, for use with the gap costs that were tuned with it"
                return self._scored(_tools.matrix_text(model, setting), setting, note)
            case "parasail":
                return self._parasail()
            case "needle":
                return self._needle()
            case "blast":
                return self._blast()
        return self._mapper(MAPPERS[tool]) if tool in MAPPERS else super().write(tool)

    def _parasail(self) -> Export:
        """Write the best integers for the optimum. Multiply any other setting until it is whole."""
        model, setting, notes = self._model, self.setting, list[str]()
        function = _tools.parasail_function(model, setting)
        # Whole weights would be too coarse for terms.
        if self.is_optimum and not model.terms:
            setting, *notes = self._best_integers()
        elif _tools.common_denominator(model, setting) > _MAX_PARASAIL_SCALE:
            setting, notes = self._nearest(self._steps(_MAX_PARASAIL_SCALE)), ["rounded"]
        if (scale := _tools.common_denominator(model, setting)) > 1:
            notes.append(f"with everything multiplied by {scale}")
        code = _tools.parasail_code(model, function, setting, scale)
        return self._scored(code, setting, ", ".join(notes))

    def _needle(self) -> Export:
        """Write needle's command. With end costs of their own, no accuracy can be promised."""
        model, setting, note = self._model, self.setting, ""
        # What needle cannot express at all is refused here, before any search.
        _tools.needle_command(model, setting)
        if _NEEDLE_SCALE % _tools.common_denominator(model, setting):
            kind = f"multiples of 1/{_NEEDLE_SCALE}"
            setting, note = self._near_for_needle(kind), f"nearby {kind}, which it adds exactly"
        code = _tools.needle_command(model, setting)
        if not _tools.has_own_ends(model):
            return self._scored(code, setting, note)
        note = "it never puts an end gap beside an inner one, so it can miss the cheapest alignment"
        return Export(code, note, as_floats(setting))

    def _near_for_needle(self, kind: str) -> Setting:
        """Return the nearest costs of the `kind` that needle takes, or the best near an optimum."""
        nearest = self._nearest(steps := self._steps(_NEEDLE_SCALE))
        if _NEEDLE_SCALE % _tools.common_denominator(self._model, nearest):
            raise InexpressibleError(f"it can miss the cheapest alignment unless costs are {kind}")
        if not self.is_optimum:
            return nearest
        # Each term multiplies the number of settings to try.
        reach, nearby = 1 if self._model.terms else 3, {}
        for name, (low, high) in ranges_of(self.space).items():
            value, distance = self.setting[name], reach * steps[name]
            nearby[name] = max(value - distance, low), min(value + distance, high)
        return self._tuned_again(kind, step=steps, limits=nearby).exact_params

    def _blast(self) -> Export:
        """Write the nearest of BLAST's few gap costs or, for the optimum, the best ones."""
        model, setting = self._model, self.setting
        if (blast := _tools.blast_costs(model.matrix_at(setting))) is None:
            known = ", ".join(_tools.BLAST_COSTS)
            raise InexpressibleError(f"it takes only its own matrices: {known}")
        _tools.require_one_piece(model)
        opening, extension = model.step_costs(setting, 2)
        # The settings that BLAST allows, each with its change to a short and a typical gap.
        candidates = []
        for costs in blast.allowed:
            # Move the tuned gap costs to BLAST's. A fixed one must equal BLAST's already.
            own = dict(zip(("open", "extend"), costs, strict=True))
            moved = {name: own.get(name, value) for name, value in setting.items()}
            if model.step_costs(moved, 2) == list(costs) and contains(self.space, moved):
                rises = (costs[0] - opening + k * (costs[1] - extension) for k in (1, _TYPICAL_GAP))
                candidates.append((moved, sum(map(abs, rises))))
        note = "" if model.mode == "local" else "it aligns locally"
        if self.is_optimum and candidates:
            setting, _ = max(candidates, key=lambda each: self._accuracy(each[0], mode="local"))
            note = "the best costs that it allows, in local alignment"
        elif candidates and all(distance for _, distance in candidates):
            setting, _ = min(candidates, key=lambda each: each[1])
            note = "the nearest costs that it allows, and it aligns locally"
        return Export(blast.options(*model.step_costs(setting, 2)), note, as_floats(setting))

    def _mapper(self, mapper: ReadMapper) -> Export:
        """Write the setting if the mapper takes it, and else the best integers that it does."""
        mapper.require_model(self._model)
        setting, notes = self.setting, list[str]()
        try:
            code = mapper.options(self._model, setting)
        except InexpressibleError:
            setting, *notes = self._best_integers(mapper.constraints(self._model.costs))
            code = mapper.options(self._model, setting)
        if " -b" in code:
            notes.append("-b needs version 2.27 or later")
        if mapper.is_exact:
            return self._scored(code, setting, "; ".join(notes))
        return Export(code, "; ".join(notes), as_floats(setting))

    def _scored(self, code: str, setting: Setting, note: str = "") -> Export:
        """Return the export for code that holds a setting, with its accuracy if that is known."""
        accuracy = None if self.known_examples is None else self._accuracy(setting)
        return Export(code, note, as_floats(setting), accuracy)

    def _nearest(self, steps: Setting) -> Setting:
        return {name: round(self.setting[name] / step) * step for name, step in steps.items()}

    def _steps(self, scale: int) -> Setting:
        """Return each parameter's least step that changes all costs by multiples of 1 / `scale`."""
        _, *slopes = zip(*self._model.steps, strict=True)
        steps = (Fraction(math.lcm(*(x.denominator for x in each)), scale) for each in slopes)
        return dict(zip(self._model.parameters, steps, strict=True))

    def _accuracy(self, setting: Setting, mode: str | None = None) -> Fraction:
        return evaluate(self._with_worst_ties(mode), self.examples, setting, weights=self.weights)

    def _with_worst_ties(self, mode: str | None = None) -> Aligner:
        definition = aligner_definition(self.family).as_in_any_tool(self.space, mode)
        return holding(self.family, definition)

    def _best_integers(self, where: Sequence[Constraint] = ()) -> tuple[Setting, str]:
        """Return the best costs that satisfy `where` and are whole once scaled, and a note."""
        kind = "integer costs within its limits" if where else "integer costs"
        # The least factor that makes the matrix and the fixed costs whole.
        scale = math.lcm(*(step[0].denominator for step in self._model.steps))
        best = self._tuned_again(kind, step=Fraction(1, scale), where=where)
        note = f"the best {kind}" if best.status == "optimal" else f"{kind}, not proved"
        return best.exact_params, note

    def _tuned_again(self, kind: str, **options: Any) -> Result:
        """Tune among the settings that a tool takes. `kind` names those if there are none."""
        family, pairs = self._with_worst_ties(), self.examples
        options |= {"weights": self.weights, "time_limit": self.time_limit, "n_jobs": self.n_jobs}
        try:
            best = tune(family, pairs, **options)
        except InputError:
            raise InexpressibleError(f"it needs {kind}, and the ranges hold none") from None
        if best.status == "interrupted":
            raise KeyboardInterrupt
        return best

    @property
    def _model(self) -> CostModel:
        return aligner_definition(self.family).model


EXPORTER = AlignerExporter
