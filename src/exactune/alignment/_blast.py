"""The gap costs that protein BLAST allows with each matrix, and its options for them.

Like exactune, it charges `open + k * extend` for a gap of length k.
"""

from fractions import Fraction
from typing import NamedTuple

from exactune._numbers import Setting
from exactune.alignment._matrices import Matrix, load_matrix
from exactune.alignment._model import Model
from exactune.alignment._snippets import InexpressibleError

# Copies of one matrix differ in the rare and ambiguous letters, so these identify it.
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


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


# As of BLAST+ 2.12. Its BLOSUM80 is missing because Biopython's has another scale.
_KNOWN = [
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
BLAST_COSTS = {each.matrix: each for each in _KNOWN}
# Biopython's name for BLAST's own copy of BLOSUM62.
BLAST_COSTS["BLASTP"] = BLAST_COSTS["BLOSUM62"]


def blast_costs(matrix: Matrix | None) -> BlastCosts | None:
    """Return BLAST's gap costs for a matrix, or None if BLAST does not have that matrix."""
    if matrix is None or not set(matrix.letters).issuperset(_AMINO_ACIDS):
        return None
    if not matrix.is_file:
        return BLAST_COSTS.get(matrix.name)
    scores = _amino_acid_scores(matrix)
    return next((e for e in _KNOWN if _amino_acid_scores(load_matrix(e.matrix)) == scores), None)


def _amino_acid_scores(matrix: Matrix) -> list[Fraction]:
    places = list(map(matrix.letters.index, _AMINO_ACIDS))
    return [matrix.scores[row][column] for row in places for column in places]


def require_blast_costs(model: Model) -> BlastCosts:
    """Return BLAST's gap costs for a model. Raises InexpressibleError if it has none."""
    if (known := blast_costs(model.matrix)) is None:
        names = ", ".join(each.matrix for each in _KNOWN)
        raise InexpressibleError(f"the only matrices known to agree with its own are {names}")
    if model.has_two_pieces:
        raise InexpressibleError("its gap costs have one piece")
    return known


def blast_options(model: Model, setting: Setting) -> str:
    """Return blastp's options. Raises InexpressibleError for costs that it does not allow."""
    known = require_blast_costs(model)
    opening, extension = (step.at(setting) for step in model.steps[:2])
    if (opening, extension) not in known.allowed:
        allowed = (
            f"extend {n} and open {', '.join(map(str, openings))}"
            for n, openings in known.openings.items()
        )
        raise InexpressibleError(f"with {known.matrix} it allows only {'; '.join(allowed)}")
    # By default blastp adjusts the matrix to each pair's composition, and the costs would not fit.
    return f"-matrix {known.matrix} -gapopen {opening} -gapextend {extension} -comp_based_stats 0"
