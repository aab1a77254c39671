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
from exactune.alignment._costs import MAX_LENGTH, CostModel
from exactune.alignment._examples import Pair
from exactune.alignment._matrices import Matrix, load_matrix

# The matrices whose copies in parasail and needle equal Biopython's.
_SHARED = ["BLOSUM45", "BLOSUM50", "BLOSUM62", "BLOSUM80", "BLOSUM90", "PAM30", "PAM70", "PAM250"]
PARASAIL_MATRICES = {name: name.lower() for name in _SHARED} | {"NUC.4.4": "nuc44"}
NEEDLE_MATRICES = {name: f"E{name}" for name in _SHARED} | {"NUC.4.4": "EDNAFULL"}

# The file in which needle is given any other matrix.
_NEEDLE_FILE = "exactune_matrix.txt"
# Biopython takes scores this close as equal.
_BIOPYTHON_EPSILON = 1e-6
# Biopython keeps some bytes for each cell of a pair's table.
_BIOPYTHON_MAX_CELLS = 25_000_000
# Copies of one matrix differ in the rare and ambiguous letters, so only these are compared.
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def matrix_text(model: CostModel, setting: Setting) -> str:
    """Return the tuned matrix in NCBI's form, with a line for U too where that is read as T."""
    meant = {x: model.aliases.get(x, x) for x in [*model.letters, *model.aliases]}
    scores = model.matrix_at(setting).on("".join(meant.values()))
    rows = [list(meant), *(list(map(_number, row)) for row in scores)]
    width = 1 + max(len(entry) for row in rows for entry in row)
    lines = ("".join(entry.rjust(width) for entry in row) for row in rows)
    return "\n".join(map(str.__add__, [" ", *meant], lines))


def biopython_code(model: CostModel, setting: Setting) -> str:
    """Return Python code that defines `align(a, b)` with Biopython's aligner."""
    own_mode = "local" if model.mode == "local" else "global"
    lines = ["from Bio import Align", "", f'aligner = Align.PairwiseAligner(mode="{own_mode}")']
    if (matrix := model.matrix_at(setting)).is_built_in:
        options = {"substitution_matrix": f'Align.substitution_matrices.load("{matrix.name}")'}
    elif two := _match_and_mismatch(matrix):
        options = {"match_score": _number(two[0]), "mismatch_score": _number(two[1])}
    else:
        array = f"Align.substitution_matrices.Array({matrix.letters!r}, dims=2)"
        options = {"substitution_matrix": f"{array} + {_rows(matrix, 1)}"}
    options |= {name: _number(value) for name, value in _biopython_options(model, setting).items()}
    lines += [f"aligner.{name} = {value}" for name, value in options.items()]
    return _with_function(lines, f"next(aligner.align({_arguments(model)}), None)")


def _biopython_options(model: CostModel, setting: Setting) -> dict[str, Fraction]:
    """Return the attributes of Biopython's aligner, but for its mode and the scores of letters."""
    opening, extension, end_opening, end_extension = _gap_costs(model, setting)
    options = {"open_gap_score": -opening, "extend_gap_score": -extension}
    if (end_opening, end_extension) != (opening, extension):
        options |= {"open_end_gap_score": -end_opening, "extend_end_gap_score": -end_extension}
    if model.mode == "glocal":
        options["end_insertion_score"] = Fraction(0)
    # The tolerance must keep unequal scores apart.
    tolerance = Fraction(1, 2 * common_denominator(model, setting))
    return options | ({"epsilon": tolerance} if tolerance < _BIOPYTHON_EPSILON else {})


def common_denominator(model: CostModel, setting: Setting) -> int:
    """Return the least number that makes every cost whole when it multiplies them."""
    return math.lcm(*(cost.denominator for cost in model.step_costs(setting)))


def parasail_function(model: CostModel, setting: Setting) -> str:
    """Return the start of the name of parasail's function for this model, such as "nw"."""
    _require_symmetry(model.matrix_at(setting))
    require_one_piece(model)
    if model.mode == "local" or not has_own_ends(model):
        # "sw" is Smith-Waterman and "nw" Needleman-Wunsch. "sg" is semi-global, with free end gaps,
        # and "sg_dx" frees only the ends of the second sequence.
        return {"local": "sw", "global": "nw", "glocal": "sg_dx"}[model.mode]
    if any(map(any, model.steps[2:4])):
        raise InexpressibleError("it charges end gaps like inner ones, or not at all")
    return "sg"


def has_own_ends(model: CostModel) -> bool:
    """Return whether an end gap may cost other than an inner one."""
    return model.steps[:2] != model.steps[2:4]


def parasail_code(model: CostModel, function: str, setting: Setting, scale: int) -> str:
    """Return Python code that defines `align(a, b)`. Every cost times `scale` must be whole."""
    opening, extension, *_ = (cost * scale for cost in _gap_costs(model, setting))
    largest_step = max(opening, scale * max(map(abs, model.step_costs(setting))))
    if largest_step >= 2**31:
        raise InexpressibleError(
            "it needs integer costs of 32 bits, and these have too many digits"
        )
    lines, matrix = ["import parasail", ""], model.matrix_at(setting)
    if scale == 1 and matrix.is_built_in and matrix.name in PARASAIL_MATRICES:
        lines += [f"matrix = parasail.{PARASAIL_MATRICES[matrix.name]}"]
    else:
        match, mismatch = (two := _match_and_mismatch(matrix)) or (0, 0)
        scores = f"{match * scale}, {mismatch * scale}"
        lines += [f"matrix = parasail.matrix_create({matrix.letters!r}, {scores})"]
        if not two:
            lines += [f"scores = {_rows(matrix, scale)}", "for i, row in enumerate(scores):"]
            lines += ["    for j, score in enumerate(row):", "        matrix[i, j] = score"]
    # Choose the bits of parasail's scores, since 16 saturate silently. An alignment has at most 2 *
    # MAX_LENGTH steps, and parasail keeps half of the range for its "minus infinity".
    width = 32 if 2 * MAX_LENGTH * largest_step < 2**30 else 64
    call = f"parasail.{function}_trace_scan_{width}"
    return _with_function(lines, f"{call}({_arguments(model)}, {opening}, {extension}, matrix)")


def needle_command(model: CostModel, setting: Setting) -> str:
    """Return shell commands that run EMBOSS needle, and first write any matrix that it lacks."""
    if model.mode != "global":
        raise InexpressibleError("it aligns globally only")
    _require_symmetry(matrix := model.matrix_at(setting))
    opening, extension, end_opening, end_extension = _gap_costs(model, setting)
    if max(opening, end_opening) > 100 or max(extension, end_extension) > 10:
        raise InexpressibleError("it takes openings up to 100 and extensions up to 10")
    # needle would guess the kind, and take a peptide such as GATTACA for DNA.
    kind = "nucleotide" if model.nucleotides else "protein"
    own = NEEDLE_MATRICES.get(matrix.name) if matrix.is_built_in else None
    words = ["needle", "a.fasta", "b.fasta", f"-s{kind}1", f"-s{kind}2"]
    words += ["-datafile", own or _NEEDLE_FILE]
    words += ["-gapopen", _number(opening), "-gapextend", _number(extension)]
    if end_opening:
        words += ["-endweight", "-endopen", _number(end_opening)]
        words += ["-endextend", _number(end_extension)]
    writing = "" if own else f"cat > {_NEEDLE_FILE} <<'END'\n{matrix_text(model, setting)}\nEND\n"
    return writing + shlex.join([*words, "-outfile", "ab.needle"])


def require_one_piece(model: CostModel) -> None:
    if model.has_two_pieces:
        raise InexpressibleError("its gap costs have one piece")


def _require_symmetry(matrix: Matrix) -> None:
    if matrix.scores != tuple(zip(*matrix.scores, strict=True)):
        raise InexpressibleError("it is only known to agree on symmetric matrices")


def _gap_costs(model: CostModel, setting: Setting) -> list[Fraction]:
    """Return the costs of a gap's first space and of each further one, inside and at the ends."""
    require_one_piece(model)
    opening, extension, end_opening, end_extension = model.step_costs(setting, 4)
    return [opening + extension, extension, end_opening + end_extension, end_extension]


def _match_and_mismatch(matrix: Matrix) -> tuple[Fraction, Fraction] | None:
    """Return the scores of equal and of unequal letters, if the matrix holds no others."""
    kinds = {(i != j, n) for i, row in enumerate(matrix.scores) for j, n in enumerate(row)}
    return (min(kinds)[1], max(kinds)[1]) if len(kinds) == 2 else None


def _rows(matrix: Matrix, scale: int) -> str:
    """Return a Python list of the matrix's rows, with each score multiplied by `scale`."""
    rows = (", ".join(_number(scale * score) for score in row) for row in matrix.scores)
    return "\n".join(["[", *(f"    [{row}]," for row in rows), "]"])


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
    options = {name: float(value) for name, value in _biopython_options(model, setting).items()}
    aligner = Align.PairwiseAligner(mode=model.mode, **options)
    aligner.substitution_matrix = np.array(model.matrix_at(setting).scores, dtype=float)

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
    openings: dict[int, Sequence[int]]

    @property
    def allowed(self) -> list[tuple[Fraction, Fraction]]:
        """Each opening and extension that go together, with the default first."""
        every = [(opening, n) for n, openings in self.openings.items() for opening in openings]
        every.sort(key=lambda pair: pair != self.default)
        return [(Fraction(opening), Fraction(extension)) for opening, extension in every]

    def options(self, opening: Fraction, extension: Fraction) -> str:
        """Return blastp's options, or raise `InexpressibleError` for costs that it lacks."""
        if (opening, extension) not in self.allowed:
            allowed = (
                f"extend {n} and open {', '.join(map(str, openings))}"
                for n, openings in self.openings.items()
            )
            raise InexpressibleError(f"with {self.matrix} it allows only {'; '.join(allowed)}")
        # By default blastp adjusts the matrix to each pair, and the costs would not fit.
        gaps = f"-gapopen {opening} -gapextend {extension}"
        return f"-matrix {self.matrix} {gaps} -comp_based_stats 0"


# The costs of BLAST+ 2.12: the matrix, the default (open, extend), and {extend: its openings}.
# BLOSUM80 is missing because Biopython's copy has another scale.
_BLAST_TABLE = [
    BlastCosts("BLOSUM45", (14, 2), {1: range(16, 20), 2: range(12, 17), 3: range(10, 14)}),
    BlastCosts("BLOSUM50", (13, 2), {1: range(15, 20), 2: range(12, 17), 3: range(9, 14)}),
    BlastCosts("BLOSUM62", (11, 1), {1: range(9, 14), 2: range(6, 12)}),
    BlastCosts("BLOSUM90", (10, 1), {1: range(9, 12), 2: range(6, 10)}),
    BlastCosts("PAM30", (9, 1), {1: [8, 9, 10, 14], 2: [5, 6, 7, 14], 3: [13, 15]}),
    BlastCosts("PAM70", (10, 1), {1: [9, 10, 11], 2: [6, 7, 8, 11], 3: [12]}),
    BlastCosts("PAM250", (14, 2), {1: range(17, 22), 2: range(13, 18), 3: range(11, 16)}),
]
BLAST_COSTS = {each.matrix: each for each in _BLAST_TABLE}


def blast_costs(matrix: Matrix) -> BlastCosts | None:
    """Return BLAST's gap costs for a matrix, or None if BLAST does not have that matrix."""
    scores = matrix.on(_AMINO_ACIDS)
    return next((n for n in _BLAST_TABLE if load_matrix(n.matrix).on(_AMINO_ACIDS) == scores), None)


def tool_defaults(model: CostModel) -> dict[str, Setting]:
    """Return BLAST's and needle's default values for the parameters. Their terms weigh 0.

    A baseline has the tool's own name only where the model then aligns as the tool does: locally
    for BLAST, and whole with free end gaps for needle. A tool is left out if an inner gap cost is
    fixed at another value than its own.
    """
    if model.matrix is None:
        return {}
    costs, tuned = model.costs, model.parameters
    # needle's defaults, 10 and 0.5, charge the first space at the opening.
    # So in `open + k * extend`, its open is 9.5. Its end gaps are free.
    needle = {"open": 9.5, "extend": 0.5, "open2": 9.5, "extend2": 0.5}
    has_free_ends = all(end in tuned or costs.get(end) == 0 for end in ("end_open", "end_extend"))
    known = {"needle" if has_free_ends else "needle-like": needle}
    if blast := blast_costs(model.matrix):
        names = ["open", "extend", "open2", "extend2", "end_open", "end_extend"]
        own = dict(zip(names, map(float, blast.default * 3), strict=True))
        known = {"BLAST" if model.mode == "local" else "BLAST-like": own, **known}
    fixed = [name for name in costs if name not in tuned and not name.startswith("end_")]
    return {
        tool: {name: Fraction(defaults.get(name, 0)) for name in tuned}
        for tool, defaults in known.items()
        if all(costs[name] == defaults[name] for name in fixed)
    }
