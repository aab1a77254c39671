"""`Aligner`, the family whose parameters are the costs of aligning two sequences.

Its `CostModel` is built late, by `for_examples`, because the default matrix depends on whether the
pairs are DNA or protein.
"""

import copy
import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Self

import numpy as np

from exactune._checks import never_stop
from exactune._errors import InputError, LimitError, located, require_choice
from exactune._numbers import Number, Setting, as_text, from_text, power_of_ten, to_text
from exactune._report import ScoreStyle
from exactune._results import (
    PYTHON,
    Family,
    InexpressibleError,
    Resampler,
    StepwiseDefinition,
    definition_of,
    holding,
)
from exactune.alignment import _tools
from exactune.alignment._costs import FEATURES, MAX_COST, MAX_LENGTH, Cost, CostModel, checked_costs
from exactune.alignment._examples import Pair, are_nucleotides, place_of
from exactune.alignment._mappers import MAPPERS, ReadMapper
from exactune.alignment._matrices import (
    Matrix,
    MatrixSource,
    load_matrix,
    load_terms,
    without_folder,
)
from exactune.alignment._objective import METHODS, CostLines, Outcome, PairInstance, Rows
from exactune.geometry.internal import (
    LatticeLines,
    ReducedSpace,
    Space,
    Step,
    narrowed,
    ranges_of,
    setting_in,
    space_as_plain,
    space_from_plain,
)

# The most residues in a sequence whose accuracy is mapped over all costs. The time for that grows
# faster than the cube of the length.
MAX_MAPPED_LENGTH = 5_000
# Each term makes maps some ten times slower, so their sum is limited, in seconds of a typical core.
_MAPPING_WORK_WITH_TERMS = 12
# A read mapper takes only whole costs, and a few hundred reads use up the usual work for a step.
_PATIENCE_FOR_MAPPERS = 10
# The stable setting moves this share of the way to a tool's default, which does better on new data.
# The share falls to 0 as the optimum's lead grows between these numbers of standard errors.
_SHRINKAGE, _CLEAR_LEADS = 0.25, (3, 6)

TOOLS = ["biopython", "parasail", "needle", "blast", *MAPPERS, "matrix"]


class AlignerDefinition(StepwiseDefinition):
    """The workings behind an `Aligner`: its costs, their ranges, and how a pair is scored."""

    score_style = ScoreStyle("accuracy", is_a_share=True)
    # A page shows each region's alignment, the costs' ranges could be widened, and there is a
    # `line_scorer`.
    is_maximised = describes_outcomes = has_chosen_ranges = scores_lines = True
    methods = ("walk", *METHODS)
    # Settings are tried in batches of the widest vector, so all machines try the same ones.
    batch_size = 8

    def __init__(
        self,
        matrix: MatrixSource | Matrix | None,
        costs: Mapping[str, Cost | None],
        terms: object,
        mode: str,
        ties: str,
        as_given: bool = False,
    ) -> None:
        require_choice("mode", mode, ["global", "local", "glocal"])
        require_choice("rule for ties", ties, ["worst", "best"])
        self.mode, self._ties = mode, ties
        self._is_auto = isinstance(matrix, str) and matrix == "auto"
        is_named = matrix is not None and not self._is_auto
        self._matrix = load_matrix(matrix, as_given=as_given) if is_named else None
        self.costs = checked_costs(costs, has_matrix=matrix is not None, mode=mode)
        ranges = {name: cost for name, cost in self.costs.items() if isinstance(cost, tuple)}
        self.terms = {} if terms is None else load_terms(terms)
        if taken := self.terms.keys() & {*FEATURES, *FEATURES.values(), "substitution"}:
            raise InputError(f"{min(taken)!r} names a cost or a feature; call the term otherwise")
        self.space = Space.box(**ranges, **dict.fromkeys(self.terms, (-3, 3)))
        if self.terms:
            self.most_mapping_work = _MAPPING_WORK_WITH_TERMS
        # None until `for_examples` has seen the pairs.
        self._decided_model: CostModel | None = None
        # The tool whose limits and presets apply, if the costs are meant for one.
        self.mapper: ReadMapper | None = None

    @property
    def ties_can_help(self) -> bool:
        return self._ties == "best"

    @property
    def matrix_name(self) -> str | None:
        return "auto" if self._is_auto else self._matrix.name if self._matrix else None

    def __repr__(self) -> str:
        costs = ", ".join(
            f"{name}=({as_text(cost[0])}, {as_text(cost[1])})"
            if isinstance(cost, tuple)
            else f"{name}={as_text(cost)}"
            for name, cost in self.costs.items()
        )
        matrix = self._matrix.title if self._matrix else self.matrix_name
        terms = f", terms={ {n: each.title for n, each in self.terms.items()} }" * bool(self.terms)
        return f"Aligner({matrix!r}, {costs}{terms}, mode={self.mode!r}, ties={self._ties!r})"

    @property
    def model(self) -> CostModel:
        assert self._decided_model, "the model is decided by `for_examples`"
        return self._decided_model

    def as_in_any_tool(self, space: Space, mode: str | None = None) -> Self:
        """Return a copy over `space` whose score a tool reaches however it breaks ties."""
        moved = copy.copy(self)
        moved.space, moved._ties, moved.mode = space, "worst", mode or self.mode
        return moved._with_model(self.model.nucleotides) if mode else moved

    def meant_for(self, mapper: ReadMapper) -> Self:
        """Return a copy that keeps to a mapper's limits, and has its presets as baselines."""
        limited = copy.copy(self)
        try:
            mapper.require_model(copy.copy(self)._with_model(nucleotides=True).model)
            limited.space = narrowed(self.space, None, mapper.constraints(self.costs))
        except InexpressibleError as reason:
            raise InputError(f"{mapper.name} cannot use these costs: {reason}") from None
        # The advice keeps a mapper's preset unless the gain is clear.
        limited.mapper, limited.has_expert_baselines = mapper, True
        return limited

    def searched_step(self, step: Step | None) -> Step | None:
        """Search a read mapper's costs among whole numbers, unless they are given another step."""
        if self.mapper and (step is None or isinstance(step, Mapping)):
            return {**dict.fromkeys(self.space.names, 1), **(step or {})} or None
        return step

    def for_examples(self, examples: Sequence[Any]) -> Self:
        """Return a copy with its model built, once the pairs show if they are DNA or protein."""
        for index, example in enumerate(examples):
            if not isinstance(example, Pair):
                raise InputError(
                    f"example {index} is a {type(example).__name__}; pass Pair(row_a, row_b)"
                )
        if self._decided_model:
            return self
        decided = copy.copy(self)
        if self._matrix:
            nucleotides = self._matrix.is_for_nucleotides
        else:
            nucleotides = "transition" in self.costs or are_nucleotides(examples)
        if self.mapper and not self.mapper.is_exact and not nucleotides:
            raise InputError(f"{self.mapper.name} aligns nucleotides, but these look like proteins")
        if self._is_auto:
            decided._matrix = load_matrix("NUC.4.4" if nucleotides else "BLOSUM62")
            decided._is_auto = False
        for name, scores in decided._with_model(nucleotides).model.terms.items():
            # A few amino acids can pass for nucleotides, so only "pairs" is known to be of those.
            term, kind = self.terms[name], "nucleotides" if nucleotides else "proteins"
            if not term.is_for_nucleotides if nucleotides else term.name == "pairs":
                raise InputError(f"the term {name!r} is not for {kind}, which are aligned here")
            if not any(map(any, scores)):
                raise InputError(f"the term {name!r} scores 0 for all of {decided.model.letters}")
        return decided

    def checked_setting(self, params: Mapping[str, Number], what: str) -> Setting:
        """Return `params` as exact costs. They may lie outside the ranges that are searched."""
        ranges = {n: (-MAX_COST if n in self.terms else 0, MAX_COST) for n in self.space.names}
        return setting_in(Space.box(**ranges), params, what)

    def baselines(self) -> dict[str, Setting]:
        if self.mapper:
            return self.mapper.baselines(self.costs, self.mode)
        return _tools.tool_defaults(self.model)

    def line_scorer(self, reduced: ReducedSpace, lines: LatticeLines) -> CostLines | None:
        scorer = CostLines(self.model, reduced, lines)
        return scorer if scorer.fits else None

    def patience(self, steps: Mapping[str, Fraction]) -> float:
        return _PATIENCE_FOR_MAPPERS if self.mapper and min(steps.values(), default=1) >= 1 else 1

    def check_examples(self, examples: Sequence[Any], *, threads: int, mapped: bool) -> None:
        """Refuse a sequence that is too long to align once or, if `mapped`, at all costs."""
        limit = MAX_MAPPED_LENGTH if mapped else MAX_LENGTH
        for index, pair in enumerate(examples):
            for sequence, name in zip(pair._sequences, pair._names, strict=True):
                if len(sequence) > limit:
                    raise LimitError(
                        f"{place_of(pair, index)}: {name} has {len(sequence):,} residues, and the "
                        f"limit for {'a map' if mapped else 'one run'} is {limit:,}; "
                        "use a part of it, such as one domain or gene, or cut it with a window"
                    )

    def instance(self, example: Pair, index: int, method: str = "auto") -> PairInstance:
        with located(place_of(example, index)):
            kind = METHODS.get(method, PairInstance)
            return kind(example, self.model, ties_help=self.ties_can_help)

    def apply(self, data: Any, setting: Setting, **options: Any) -> Rows:
        is_two = isinstance(data, tuple | list) and len(data) == 2
        if options or not (is_two or isinstance(data, Pair)):
            raise InputError("apply takes two sequences, and no option: apply((a, b))")
        pair = Pair.unaligned(*(data if is_two else data._sequences))
        self.check_examples([pair], threads=1, mapped=False)
        return self.instance(pair, 0).rows(setting, never_stop)

    def content(self, examples: Iterable[Any]) -> object:
        return [isinstance(each, Pair) and (each._sequences, each._partners) for each in examples]

    def example_name(self, examples: Sequence[Pair], index: int) -> str:
        """Return a pair's name in reports, such as "globins.sto: HBA and HBB"."""
        example = examples[index]
        # Only a reader calls the sequences "record 'ID'".
        if not example._names[0].startswith("record"):
            return place_of(example, index)
        # A reader's group starts with its file's path, and a page must not name the folder.
        path, *rest = re.split(r"(, (?:family|read) )", place_of(example, index), maxsplit=1)
        ids = " and ".join(name.removeprefix("record ").strip("'") for name in example._names)
        return f"{without_folder(path)}{''.join(rest)}: {ids}"

    def stable_setting(self, resampler: Resampler, seed: int) -> Setting | None:
        """Return the usual stable setting or else the best, drawn toward a tool's default.

        Under a step there is no usual one, as its maps would far outlast the search.
        """
        problem, best, baselines = resampler.tuned
        steps, space = problem.domain.steps or {}, problem.space
        stable = (None if steps else super().stable_setting(resampler, seed)) or best
        if self.mapper or (name := next(iter(self.baselines()), "")) not in baselines:
            return stable
        default = baselines[name].setting
        own, its = (problem.objective.statistics(problem, each)[:, 0] for each in (best, default))
        leads = resampler.bootstrap(100, seed) @ (own - its)
        share = np.interp(leads.mean() / (leads.std() + 1e-12), _CLEAR_LEADS, (_SHRINKAGE, 0))
        shrunk = dict(stable)
        for name, (low, high) in ranges_of(space).items():
            if low < high:
                unit = steps.get(name) or power_of_ten((high - low) / 300)
                move = Fraction(share) * (default[name] - stable[name])
                shrunk[name] = round((stable[name] + move) / unit) * unit
        return shrunk if share and shrunk in problem.domain else stable

    def tool_for(self, examples: Sequence[Pair]) -> str:
        return "" if self.mapper or not _tools.fits_biopython(self.model, examples) else "Biopython"

    def scores_in_tool(self, examples: Sequence[Pair], setting: Setting) -> Sequence[float]:
        return _tools.accuracies_in_biopython(self.model, examples, setting)

    def shared_parts(self, examples: Sequence[Pair]) -> Sequence[Sequence[str]]:
        return [[sequence.upper() for sequence in pair._sequences] for pair in examples]

    def describe(self, outcome: Outcome) -> str:
        return outcome._as_text()

    def settings(self) -> dict[str, Any]:
        """Return the family as plain data, with all of the matrix, since its file may vanish."""
        matrix = self._matrix and self._matrix.as_plain()
        costs = {
            n: list(map(to_text, c)) if isinstance(c, tuple) else to_text(c)
            for n, c in self.costs.items()
        }
        # This is None while there is no model yet.
        nucleotides = self._decided_model and self._decided_model.nucleotides
        rules: dict[str, Any] = {"mode": self.mode, "ties": self._ties}
        rules |= {"mapper": self.mapper.name} if self.mapper else {}
        # Terms are a list, since their order is that of the parameters.
        terms = [[name, each.as_plain()] for name, each in self.terms.items()]
        rules |= {"terms": terms} if terms else {}
        return {"matrix": matrix, "costs": costs, "nucleotides": nucleotides, **rules}

    @classmethod
    def current_settings(cls, saved: dict[str, Any]) -> dict[str, Any]:
        """Drop the folder of a matrix file, which earlier releases saved with its name."""
        matrix = saved["matrix"]
        return saved | {"matrix": matrix and matrix | {"name": without_folder(matrix["name"])}}

    def cache_content(self, example: Any) -> object:
        """Return what a cached map depends on. Stored caches' keys hold the matrix's whole path."""
        settings = self.settings()
        if self._matrix:
            settings["matrix"]["name"] = self._matrix.name
        return [self.name, settings, self.content([example])]

    @classmethod
    def from_settings(cls, settings: dict[str, Any], *, is_auto: bool = False) -> Self:
        costs: dict[str, Any] = {
            name: tuple(map(from_text, cost)) if isinstance(cost, list) else from_text(cost)
            for name, cost in settings["costs"].items()
        }
        matrix = "auto" if is_auto else settings["matrix"] and Matrix.from_plain(settings["matrix"])
        terms = {name: Matrix.from_plain(plain) for name, plain in settings.get("terms", [])}
        family = cls(matrix, costs, terms, settings["mode"], settings["ties"])
        if "mapper" in settings:
            family = family.meant_for(MAPPERS[settings["mapper"]])
        return family if is_auto else family._with_model(bool(settings["nucleotides"]))

    def to_pickle(self) -> dict[str, Any]:
        space = space_as_plain(self.space)
        return {"settings": self.settings(), "is_auto": self._is_auto, "space": space}

    @classmethod
    def from_pickle(cls, plain: dict[str, Any]) -> Self:
        family = cls.from_settings(plain["settings"], is_auto=plain["is_auto"])
        family.space = space_from_plain(plain["space"])
        if plain["settings"]["nucleotides"] is None:
            family._decided_model = None
        return family

    def _with_model(self, nucleotides: bool) -> Self:
        """Build the cost model in place, and return this definition."""
        self._decided_model = CostModel(
            self._matrix, self.costs, self.terms, self.mode, nucleotides=nucleotides
        )
        return self


class Aligner(Family, definition=AlignerDefinition):
    """An aligner of two sequences, whose costs `tune` fits to alignments that you trust.

    The score is the share of the true pairs of residues that the cheapest alignment holds,
    averaged over the examples, each of which is a `Pair`.

    Each cost is a number, which fixes it, or a range `(low, high)`, which makes it a parameter. The
    ranges bound only the search: baselines, `evaluate` and `apply` may use costs outside them.

    `Result.apply((a, b))` returns two rows. In local mode they hold only the aligned parts, and
    their attribute `starts` says where these begin, counting from 0. Among equally good alignments,
    read from the last column backward, two letters go before a letter of `a` alone, and that before
    one of `b`. Gaps are continued if possible. A local alignment ends early and starts late.

    Args:
        matrix: One of Biopython's by name, a file, a Biopython array, a mapping such as `{"AG": 1}`
            or `{"A": {"G": 1}}`, or None for the costs below. Rows are the first sequence's
            letters, and a pair that is given in one order serves for both. "auto" is NUC.4.4 if 90%
            of the letters are A, C, G, T, U or N, and otherwise BLOSUM62.
        open, extend: A gap of length k costs `open + k * extend`. An insertion that directly
            follows a deletion is a second gap.
        open2, extend2: With these, a gap costs the lesser of that and `open2 + k * extend2`.
        end_open, end_extend: For gaps at the ends, in place of all the inner costs.
        match: With no matrix, what equal letters earn; 0 by default. Local mode and free end gaps
            need more.
        mismatch: With no matrix, what other letters cost; 1 by default.
        transition, transversion: Instead of `mismatch`, for A with G or C with T, and for any
            other two nucleotides; each 1 by default.
        terms: By name, further matrices, each added with a tuned weight from -3 to 3, which is 0 in
            the baselines. A term scores 0 for pairs that it lacks. "classes" gives `hydrophobic`
            (CFILMVW), `neutral` (AGHPSTY) and `polar` (DEKNQR), which score 1 where both letters
            are in the class. "pairs" gives `AA`, `AC` and so on to `TT`.
        mode: "global", "local", or "glocal", in which all of the first sequence is aligned and the
            second's overhanging ends are free.
        ties: Whether the "worst" or the "best" of the cheapest alignments is scored.
        as_given: Uses a matrix that seems to hold costs, and not scores, as it stands.

    Raises:
        InputError: If a cost is negative, the matrix cannot be read, or arguments contradict.

    Example:
        >>> import exactune as et
        >>> result = et.tune(Aligner(), [Pair("HEAGAWGHE-E", "--P-AW-HEAE")])
        >>> result.status, result.family.matrix
        ('optimal', 'BLOSUM62')
    """

    def __init__(
        self,
        matrix: MatrixSource | None = "auto",
        *,
        open: Cost = (0, 30),
        extend: Cost = (0, 5),
        open2: Cost | None = None,
        extend2: Cost | None = None,
        end_open: Cost | None = None,
        end_extend: Cost | None = None,
        match: Cost | None = None,
        mismatch: Cost | None = None,
        transition: Cost | None = None,
        transversion: Cost | None = None,
        terms: str | Mapping[str, MatrixSource] | None = None,
        mode: str = "global",
        ties: str = "worst",
        as_given: bool = False,
    ) -> None:
        costs = {"open": open, "extend": extend, "open2": open2, "extend2": extend2}
        costs |= {"end_open": end_open, "end_extend": end_extend, "match": match}
        costs |= {"mismatch": mismatch, "transition": transition, "transversion": transversion}
        super().__init__(matrix, costs, terms, mode, ties, as_given)

    @classmethod
    def for_tool(cls, name: str, **options: Any) -> Self:
        """Make the aligner whose costs `exactune alignment --for NAME` tunes.

        For "minimap2", "bwa" and "wfa2" it has that tool's costs and limits. `tune` searches whole
        numbers, and the tool's presets are the baselines. The other tools get the usual aligner.

        | Tool | `match` | `mismatch` | `open` | `extend` | `open2` | `extend2` |
        |---|---|---|---|---|---|---|
        | minimap2 | 2 | 2 to 10 | 1 to 12 | 1 to 4 | up to 60 | 1 to 3 |
        | bwa | 1 | 1 to 12 | 0 to 20 | 1 to 6 | | |
        | wfa2 | 0 | 1 to 10 | 1 to 10 | 1 to 4 | up to 60 | 1 to 3 |

        No cost may pass 127, and each piece of a gap's cost must be the cheaper one for some
        length. minimap2 and bwa go wrong unless `mismatch <= 2 * (open + extend)`. minimap2 also
        takes `transition` and `transversion`, from version 2.27. Presets are scaled to `match`.

        Args:
            name: One of the tools of `Result.export`.
            options: Those of `Aligner`, which replace the tool's own costs or ranges.

        Raises:
            InputError: If the tool is unknown, or is a read mapper that cannot use these costs.

        Example:
            >>> import exactune as et
            >>> pairs = [Pair("ACGTTAGC--ATGCA", "ACGTCAGCTTATGCA")]
            >>> list(et.tune(Aligner.for_tool("bwa"), pairs).baselines)
            ['bwa mem', 'pacbio', 'intractg']
        """
        require_choice("tool for Aligner", name, [*TOOLS, PYTHON])
        if (mapper := MAPPERS.get(name)) is None:
            return cls(**options)
        if options.pop("matrix", None) is not None:
            raise InputError(f"{name} has no matrix, so --for takes no --matrix (matrix=None)")
        costs: dict[str, Any] = dict(mapper.costs)
        if "transition" in options or "transversion" in options:
            costs["transition"] = costs["transversion"] = costs.pop("mismatch")
        family = cls(None, **(costs | options))
        return holding(family, aligner_definition(family).meant_for(mapper))

    @property
    def matrix(self) -> str | None:
        """The matrix's name or path, or "custom". In `Result.family`, "auto" has been decided."""
        return aligner_definition(self).matrix_name


def aligner_definition(family: Family) -> AlignerDefinition:
    definition = definition_of(family)
    assert isinstance(definition, AlignerDefinition)
    return definition
