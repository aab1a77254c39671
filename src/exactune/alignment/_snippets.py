"""Writing costs as code for Biopython, parasail and needle.

All three charge a gap's first space as part of its opening.
"""

import math
import shlex
from fractions import Fraction

from exactune._numbers import Setting
from exactune.alignment._letters import TRANSITIONS
from exactune.alignment._matrices import Matrix
from exactune.alignment._model import MAX_LENGTH, Model

# The matrices whose copies in these tools equal Biopython's.
_COMMON = ["BLOSUM45", "BLOSUM50", "BLOSUM62", "BLOSUM80", "BLOSUM90", "PAM30", "PAM70", "PAM250"]
PARASAIL_MATRICES = {name: name.lower() for name in _COMMON} | {"NUC.4.4": "nuc44"}
NEEDLE_MATRICES = {name: f"E{name}" for name in _COMMON} | {"NUC.4.4": "EDNAFULL"}

# Biopython takes scores this close as equal.
_BIOPYTHON_EPSILON = 1e-6


class InexpressibleError(Exception):
    """A tool cannot express the model or the costs. The message says why."""


def biopython(model: Model, mode: str, setting: Setting) -> str:
    """Return Python code that defines `align(a, b)` with Biopython's aligner."""
    opening, extension, end_opening, end_extension = gap_costs(model, setting)
    own_mode = "local" if mode == "local" else "global"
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
    if mode == "glocal":
        lines += ["aligner.end_insertion_score = 0"]
    if epsilon := biopython_epsilon(model, setting):
        lines += [f"aligner.epsilon = {epsilon:.1g}"]
    return _with_function(lines, f"next(aligner.align({_arguments(model)}), None)")


def biopython_epsilon(model: Model, setting: Setting) -> float | None:
    """Return a tolerance that keeps unequal scores apart, unless Biopython's own does."""
    least_difference = 1 / common_denominator(model, setting)
    return least_difference / 2 if least_difference < 2 * _BIOPYTHON_EPSILON else None


def common_denominator(model: Model, setting: Setting) -> int:
    """Return the least number that makes every cost whole when it multiplies them."""
    return math.lcm(*(step.at(setting).denominator for step in model.steps))


def parasail_function(model: Model, mode: str) -> str:
    """Return the start of the name of parasail's function for this model, such as "nw"."""
    if model.matrix and model.matrix.scores != tuple(zip(*model.matrix.scores, strict=True)):
        raise InexpressibleError("it is only known to agree on symmetric matrices")
    _require_one_piece(model)
    inner, end = model.steps[:2], model.steps[2:4]
    if mode == "local" or end == inner:
        return {"local": "sw", "global": "nw", "glocal": "sg_dx"}[mode]
    if any(step.factor for step in end):
        raise InexpressibleError("it charges end gaps like inner ones, or not at all")
    return "sg"


def parasail(model: Model, function: str, setting: Setting, scale: int) -> str:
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
    opening, extension, *_ = (cost * scale for cost in gap_costs(model, setting))
    largest_step = max(opening, *(abs(step.at(setting)) * scale for step in model.steps))
    # 16 bits saturate silently. parasail keeps half of the range for its "minus infinity".
    width = 32 if 2 * MAX_LENGTH * largest_step < 2**30 else 64
    call = f"parasail.{function}_trace_scan_{width}"
    return _with_function(lines, f"{call}({_arguments(model)}, {opening}, {extension}, matrix)")


def needle(model: Model, mode: str, setting: Setting) -> str:
    """Return the shell command that runs EMBOSS needle with these costs."""
    if mode != "global":
        raise InexpressibleError("it aligns globally only")
    matrix = model.matrix
    if matrix is None or matrix.is_file or matrix.name not in NEEDLE_MATRICES:
        raise InexpressibleError(
            f"the only matrices known to agree with its own are {', '.join(NEEDLE_MATRICES)}"
        )
    opening, extension, end_opening, end_extension = gap_costs(model, setting)
    if max(opening, end_opening) > 100 or max(extension, end_extension) > 10:
        raise InexpressibleError("it takes openings up to 100 and extensions up to 10")
    # needle would guess the kind, and take a peptide such as GATTACA for DNA.
    kind = "nucleotide" if matrix.is_for_nucleotides else "protein"
    words = ["needle", "a.fasta", "b.fasta", f"-s{kind}1", f"-s{kind}2"]
    words += ["-datafile", NEEDLE_MATRICES[matrix.name]]
    words += ["-gapopen", _number(opening), "-gapextend", _number(extension)]
    if end_opening:
        words += [
            "-endweight",
            "-endopen",
            _number(end_opening),
            "-endextend",
            _number(end_extension),
        ]
    return shlex.join([*words, "-outfile", "ab.needle"])


def _require_one_piece(model: Model) -> None:
    if model.has_two_pieces:
        raise InexpressibleError("its gap costs have one piece")


def gap_costs(model: Model, setting: Setting) -> tuple[Fraction, Fraction, Fraction, Fraction]:
    _require_one_piece(model)
    opening, extension, end_opening, end_extension = (step.at(setting) for step in model.steps[:4])
    return opening + extension, extension, end_opening + end_extension, end_extension


def _letter_scores(model: Model, setting: Setting) -> list[Fraction]:
    """Return the scores of a match, of a transition and of any other two letters."""
    with_a = model.substitutions[model.letters.index("A")]
    return [-model.steps[with_a[model.letters.index(other)]].at(setting) for other in "AGC"]


def _biopython_matrix(matrix: Matrix) -> str:
    if not matrix.is_file:
        return f'Align.substitution_matrices.load("{matrix.name}")'
    rows = "".join(f"    [{', '.join(map(_number, row))}],\n" for row in matrix.scores)
    return f"Align.substitution_matrices.Array({matrix.letters!r}, dims=2) + [\n{rows}]"


def _arguments(model: Model) -> str:
    aliases = "".join(f'.replace("{alias}", "{meant}")' for alias, meant in model.aliases.items())
    return f"a.upper(){aliases}, b.upper(){aliases}"


def _with_function(lines: list[str], call: str) -> str:
    return "\n".join([*lines, "", "def align(a, b):", f"    return {call}"])


def _number(value: Fraction) -> str:
    return repr(float(value)).removesuffix(".0")
