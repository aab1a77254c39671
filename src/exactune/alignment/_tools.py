"""Biopython, parasail, EMBOSS needle and BLAST: the costs that they take, and code for them.

BLAST charges `open + k * extend` for a gap of length k, as exactune does. The other three count a
gap's first space as part of its opening.

A `model` is a `CostModel`, and a `setting` holds the values of its tuned costs. Where a tool cannot
express them, a function raises `InexpressibleError` with the reason, in which "it" is the tool.
"""

import math
import shlex
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from Bio import Align

from exactune._numbers import Setting
from exactune._results import InexpressibleError
from exactune.alignment._costs import MAX_LENGTH, TRANSITIONS, CostModel, Costs
from exactune.alignment._examples import Pair
from exactune.alignment._matrices import Matrix, load_matrix

# The matrices whose copies in parasail and needle equal Biopython's.
_SHARED = ["BLOSUM45", "BLOSUM50", "BLOSUM62", "BLOSUM80", "BLOSUM90", "PAM30", "PAM70", "PAM250"]
PARASAIL_MATRICES = {name: name.lower() for name in _SHARED} | {"NUC.4.4": "nuc44"}
NEEDLE_MATRICES = {name: f"E{name}" for name in _SHARED} | {"NUC.4.4": "EDNAFULL"}

# Biopython takes scores this close as equal.
_BIOPYTHON_EPSILON = 1e-6
# Biopython keeps some bytes for each cell of a pair's table.
_BIOPYTHON_MAX_CELLS = 25_000_000
# Copies of one matrix differ in the rare and ambiguous letters, so only these are compared.
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def biopython_code(model: CostModel, setting: Setting) -> str:
    """Return Python code that defines `align(a, b)` with Biopython's aligner."""
    opening, extension, end_opening, end_extension = _gap_costs(model, setting)
    own_mode = "local" if model.mode == "local" else "global"
    lines = ["from Bio import Align", "", f'aligner = Align.PairwiseAligner(mode="{own_mode}")']
    if model.matrix:
        lines += [f"aligner.substitution_matrix = {_biopython_matrix(model.matrix)}"]
    else:
        match, transition, other = _letter_scores(model, setting)
        if transition == other:
            lines += [f"aligner.match_score = {_number(match)}"]
            lines += [f"aligner.mismatch_score = {_number(other)}"]
        else:
            lines += [
                f'matrix = Align.substitution_matrices.Array("{model.letters}", dims=2)',
                "for x, y in matrix.keys():",
                f"    is_transition = x + y in {TRANSITIONS}",
                f"    unequal = {_number(transition)} if is_transition else {_number(other)}",
                f"    matrix[x, y] = {_number(match)} if x == y else unequal",
                "aligner.substitution_matrix = matrix",
            ]
    lines += [f"aligner.open_gap_score = {_number(-opening)}"]
    lines += [f"aligner.extend_gap_score = {_number(-extension)}"]
    if (end_opening, end_extension) != (opening, extension):
        lines += [f"aligner.open_end_gap_score = {_number(-end_opening)}"]
        lines += [f"aligner.extend_end_gap_score = {_number(-end_extension)}"]
    if model.mode == "glocal":
        lines += ["aligner.end_insertion_score = 0"]
    if epsilon := _biopython_epsilon(model, setting):
        lines += [f"aligner.epsilon = {epsilon:.1g}"]
    return _with_function(lines, f"next(aligner.align({_arguments(model)}), None)")


def _biopython_epsilon(model: CostModel, setting: Setting) -> float | None:
    """Return a tolerance that keeps unequal scores apart, unless Biopython's own does."""
    least_difference = 1 / common_denominator(model, setting)
    return least_difference / 2 if least_difference < 2 * _BIOPYTHON_EPSILON else None


def common_denominator(model: CostModel, setting: Setting) -> int:
    """Return the least number that makes every cost whole when it multiplies them."""
    return math.lcm(*(step.at(setting).denominator for step in model.steps))


def parasail_function(model: CostModel) -> str:
    """Return the start of the name of parasail's function for this model, such as "nw"."""
    if model.matrix and model.matrix.scores != tuple(zip(*model.matrix.scores, strict=True)):
        raise InexpressibleError("it is only known to agree on symmetric matrices")
    _require_one_piece(model)
    if model.mode == "local" or model.end_gap == model.gap:
        # "sw" is Smith-Waterman and "nw" Needleman-Wunsch. "sg" is semi-global, with free end gaps,
        # and "sg_dx" frees only the ends of the second sequence.
        return {"local": "sw", "global": "nw", "glocal": "sg_dx"}[model.mode]
    if any(step.factor for step in model.end_gap):
        raise InexpressibleError("it charges end gaps like inner ones, or not at all")
    return "sg"


def parasail_code(model: CostModel, function: str, setting: Setting, scale: int) -> str:
    """Return Python code that defines `align(a, b)`. Every cost times `scale` must be whole."""
    lines = ["import parasail", ""]
    if model.matrix is None:
        match, transition, other = (score * scale for score in _letter_scores(model, setting))
        lines += [f'matrix = parasail.matrix_create("{model.letters}", {match}, {other})']
        if transition != other:
            entries = (
                f"matrix[{', '.join(str(model.letters.index(x)) for x in pair)}]"
                for pair in TRANSITIONS
            )
            lines += [f"{' = '.join(entries)} = {transition}"]
    elif scale == 1 and not model.matrix.is_file and model.matrix.name in PARASAIL_MATRICES:
        lines += [f"matrix = parasail.{PARASAIL_MATRICES[model.matrix.name]}"]
    else:
        lines = [
            "import parasail",
            "from Bio import Align",
            "",
            f"scores = {_biopython_matrix(model.matrix)}",
            f"matrix = parasail.matrix_create({model.letters!r}, 0, 0)",
            "for i, row in enumerate(scores.tolist()):",
            "    for j, score in enumerate(row):",
            f"        matrix[i, j] = round({scale} * score)",
        ]
    opening, extension, *_ = (cost * scale for cost in _gap_costs(model, setting))
    largest_step = max(opening, *(abs(step.at(setting)) * scale for step in model.steps))
    # Choose the bits of parasail's scores, since 16 saturate silently. An alignment has at most 2 *
    # MAX_LENGTH steps, and parasail keeps half of the range for its "minus infinity".
    width = 32 if 2 * MAX_LENGTH * largest_step < 2**30 else 64
    call = f"parasail.{function}_trace_scan_{width}"
    return _with_function(lines, f"{call}({_arguments(model)}, {opening}, {extension}, matrix)")


def needle_command(model: CostModel, setting: Setting) -> str:
    """Return the shell command that runs EMBOSS needle with these costs."""
    if model.mode != "global":
        raise InexpressibleError("it aligns globally only")
    matrix = model.matrix
    if matrix is None or matrix.is_file or matrix.name not in NEEDLE_MATRICES:
        raise InexpressibleError(
            f"the only matrices known to agree with its own are {', '.join(NEEDLE_MATRICES)}"
        )
    opening, extension, end_opening, end_extension = _gap_costs(model, setting)
    if max(opening, end_opening) > 100 or max(extension, end_extension) > 10:
        raise InexpressibleError("it takes openings up to 100 and extensions up to 10")
    # needle would guess the kind, and take a peptide such as GATTACA for DNA.
    kind = "nucleotide" if matrix.is_for_nucleotides else "protein"
    words = ["needle", "a.fasta", "b.fasta", f"-s{kind}1", f"-s{kind}2"]
    words += ["-datafile", NEEDLE_MATRICES[matrix.name]]
    words += ["-gapopen", _number(opening), "-gapextend", _number(extension)]
    if end_opening:
        words += ["-endweight", "-endopen", _number(end_opening)]
        words += ["-endextend", _number(end_extension)]
    return shlex.join([*words, "-outfile", "ab.needle"])


def _require_one_piece(model: CostModel) -> None:
    if model.has_two_pieces:
        raise InexpressibleError("its gap costs have one piece")


def _gap_costs(model: CostModel, setting: Setting) -> list[Fraction]:
    """Return the costs of a gap's first space and of each further one, inside and at the ends."""
    _require_one_piece(model)
    opening, extension = (step.at(setting) for step in model.gap)
    end_opening, end_extension = (step.at(setting) for step in model.end_gap)
    return [opening + extension, extension, end_opening + end_extension, end_extension]


def _letter_scores(model: CostModel, setting: Setting) -> list[Fraction]:
    """Return the scores of a match, of a transition and of any other two letters."""
    # A against A is a match, against G a transition, and against C a transversion.
    with_a = model.substitutions[model.letters.index("A")]
    return [-model.steps[with_a[model.letters.index(other)]].at(setting) for other in "AGC"]


def _biopython_matrix(matrix: Matrix) -> str:
    """Return a Python expression that gives the matrix as Biopython's array."""
    if not matrix.is_file:
        return f'Align.substitution_matrices.load("{matrix.name}")'
    rows = "".join(f"    [{', '.join(map(_number, row))}],\n" for row in matrix.scores)
    return f"Align.substitution_matrices.Array({matrix.letters!r}, dims=2) + [\n{rows}]"


def _arguments(model: CostModel) -> str:
    """Return code that spells the sequences `a` and `b` in the letters of the model."""
    aliases = "".join(f'.replace("{alias}", "{meant}")' for alias, meant in model.aliases.items())
    return f"a.upper(){aliases}, b.upper(){aliases}"


def _with_function(lines: list[str], call: str) -> str:
    """Return the lines of code, and then a function `align(a, b)` that returns `call`."""
    return "\n".join([*lines, "", "def align(a, b):", f"    return {call}"])


def _number(value: Fraction) -> str:
    return repr(float(value)).removesuffix(".0")


def fits_biopython(model: CostModel, pairs: Sequence[Pair]) -> bool:
    """Return whether `accuracies_in_biopython` can run this model on these pairs."""
    largest = max(math.prod(map(len, pair._sequences)) for pair in pairs)
    return model.mode != "glocal" and not model.has_two_pieces and largest <= _BIOPYTHON_MAX_CELLS


def accuracies_in_biopython(
    model: CostModel, pairs: Sequence[Pair], setting: Setting
) -> list[float]:
    """Score the first alignment that Biopython returns. It breaks ties in its own way."""
    aligner = Align.PairwiseAligner(mode=model.mode)
    scores = [-step.at(setting) for step in model.steps]
    aligner.substitution_matrix = np.array(scores, dtype=float)[np.array(model.substitutions)]
    gap_scores = [-float(cost) for cost in _gap_costs(model, setting)]
    aligner.open_gap_score, aligner.extend_gap_score = gap_scores[:2]
    aligner.open_end_gap_score, aligner.extend_end_gap_score = gap_scores[2:]
    aligner.epsilon = _biopython_epsilon(model, setting) or aligner.epsilon

    def accuracy(pair: Pair) -> float:
        """Return the share of the pair's true partners that Biopython's alignment has."""
        a, b = (
            np.array(each, np.int32) for each in map(model.encode, pair._sequences, pair._names)
        )
        if (found := next(aligner.align(a, b), None)) is None:
            return 0
        partners = np.array(pair._partners)
        # `found.aligned` has each gapless block's start and stop, in a and in b.
        recovered = sum(
            np.count_nonzero(partners[start:stop] == np.arange(*in_b))
            for (start, stop), in_b in zip(*found.aligned, strict=True)
        )
        return float(recovered / pair._scored)

    return list(map(accuracy, pairs))


class BlastCosts(NamedTuple):
    """The gap costs that BLAST allows with one matrix, and its default opening and extension."""

    matrix: str
    default: tuple[int, int]
    # By extension, the openings that go with it.
    openings: dict[int, list[int]]

    @property
    def allowed(self) -> list[tuple[Fraction, Fraction]]:
        """Each opening and extension that go together, with the default first."""
        every = [(opening, n) for n, openings in self.openings.items() for opening in openings]
        every.sort(key=lambda pair: pair != self.default)
        return [(Fraction(opening), Fraction(extension)) for opening, extension in every]


def _between(low: int, high: int) -> list[int]:
    return list(range(low, high + 1))


# The costs of BLAST+ 2.12: the matrix, the default (open, extend), and {extend: its openings}.
# BLOSUM80 is missing because Biopython's copy has another scale.
_BLAST_TABLE = [
    BlastCosts(
        "BLOSUM45", (14, 2), {1: _between(16, 19), 2: _between(12, 16), 3: _between(10, 13)}
    ),
    BlastCosts("BLOSUM50", (13, 2), {1: _between(15, 19), 2: _between(12, 16), 3: _between(9, 13)}),
    BlastCosts("BLOSUM62", (11, 1), {1: _between(9, 13), 2: _between(6, 11)}),
    BlastCosts("BLOSUM90", (10, 1), {1: _between(9, 11), 2: _between(6, 9)}),
    BlastCosts("PAM30", (9, 1), {1: [8, 9, 10, 14], 2: [5, 6, 7, 14], 3: [13, 15]}),
    BlastCosts("PAM70", (10, 1), {1: [9, 10, 11], 2: [6, 7, 8, 11], 3: [12]}),
    BlastCosts("PAM250", (14, 2), {1: _between(17, 21), 2: _between(13, 17), 3: _between(11, 15)}),
]
BLAST_COSTS = {each.matrix: each for each in _BLAST_TABLE}
# Biopython's name for BLAST's own copy of BLOSUM62.
BLAST_COSTS["BLASTP"] = BLAST_COSTS["BLOSUM62"]


def _blast_costs(matrix: Matrix | None) -> BlastCosts | None:
    """Return BLAST's gap costs for a matrix, or None if BLAST does not have that matrix."""
    if matrix is None or not set(matrix.letters).issuperset(_AMINO_ACIDS):
        return None
    if not matrix.is_file:
        return BLAST_COSTS.get(matrix.name)
    scores = _amino_acid_scores(matrix)
    same = (each for each in _BLAST_TABLE if _amino_acid_scores(load_matrix(each.matrix)) == scores)
    return next(same, None)


def _amino_acid_scores(matrix: Matrix) -> list[Fraction]:
    places = list(map(matrix.letters.index, _AMINO_ACIDS))
    return [matrix.scores[row][column] for row in places for column in places]


def require_blast_costs(model: CostModel) -> BlastCosts:
    """Return BLAST's gap costs for a model. Raises InexpressibleError if it has none."""
    if (known := _blast_costs(model.matrix)) is None:
        names = ", ".join(each.matrix for each in _BLAST_TABLE)
        raise InexpressibleError(f"the only matrices known to agree with its own are {names}")
    _require_one_piece(model)
    return known


def blast_options(model: CostModel, setting: Setting) -> str:
    """Return blastp's options. Raises InexpressibleError for costs that it does not allow."""
    known = require_blast_costs(model)
    opening, extension = (step.at(setting) for step in model.gap)
    if (opening, extension) not in known.allowed:
        allowed = (
            f"extend {n} and open {', '.join(map(str, openings))}"
            for n, openings in known.openings.items()
        )
        raise InexpressibleError(f"with {known.matrix} it allows only {'; '.join(allowed)}")
    # By default blastp adjusts the matrix to each pair's composition, and the costs would not fit.
    return f"-matrix {known.matrix} -gapopen {opening} -gapextend {extension} -comp_based_stats 0"


def tool_defaults(matrix: Matrix, costs: Costs, mode: str) -> dict[str, Setting]:
    """Return BLAST's and needle's default values for the costs that are tuned.

    A baseline has the tool's own name only where the model then aligns as the tool does: locally
    for BLAST, and whole with free end gaps for needle. A tool is left out if an inner gap cost is
    fixed at another value than its own.
    """
    # needle's defaults, 10 and 0.5, charge the first space at the opening.
    # So in `open + k * extend`, its open is 9.5.
    needle = _one_piece(Fraction(19, 2), Fraction(1, 2), has_free_ends=True)
    tuned = [name for name, cost in costs.items() if isinstance(cost, tuple)]
    has_free_ends = all(end in tuned or costs.get(end) == 0 for end in ("end_open", "end_extend"))
    known = {"needle" if has_free_ends else "needle-like": needle}
    if blast := _blast_costs(matrix):
        own = _one_piece(*map(Fraction, blast.default), has_free_ends=False)
        known = {"BLAST" if mode == "local" else "BLAST-like": own, **known}
    fixed = [name for name in costs if name not in tuned and not name.startswith("end_")]
    return {
        tool: {name: defaults[name] for name in tuned}
        for tool, defaults in known.items()
        if all(costs[name] == defaults[name] for name in fixed)
    }


def _one_piece(opening: Fraction, extension: Fraction, *, has_free_ends: bool) -> Setting:
    """Return all gap costs of a tool that has one opening and one extension cost."""
    inner = {"open": opening, "extend": extension, "open2": opening, "extend2": extension}
    ends = {"end_open": opening, "end_extend": extension}
    return inner | (dict.fromkeys(ends, Fraction(0)) if has_free_ends else ends)
