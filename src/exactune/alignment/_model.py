"""What each kind of step in an alignment costs."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from exactune import _native
from exactune._errors import InputError
from exactune._numbers import Setting, as_integer_rows, as_integers
from exactune.alignment._letters import ANY_RESIDUES, NUCLEOTIDES, TRANSITIONS
from exactune.alignment._matrices import Matrix
from exactune.geometry.internal import Form, Range

MAX_LENGTH = 20_000

Costs: TypeAlias = Mapping[str, Fraction | Range]


class StepCost(NamedTuple):
    """A constant, or a factor times a tuned cost."""

    factor: Fraction
    parameter: str | None = None

    def at(self, setting: Setting) -> Fraction:
        return self.factor * (1 if self.parameter is None else setting[self.parameter])


class Model:
    """`steps` lists open, extend, end open and end extend, then the kinds of substitution.

    `substitutions` gives the step of each two `letters`, and `aliases` the letters read as others.
    """

    def __init__(self, matrix: Matrix | None, costs: Costs, *, nucleotides: bool) -> None:
        self.matrix = matrix
        self.costs = costs
        self.nucleotides = nucleotides
        self.steps = [self._step(name) for name in ("open", "extend", "end_open", "end_extend")]
        if matrix is not None:
            self.letters = matrix.letters
            table = [[StepCost(-score) for score in row] for row in matrix.scores]
        else:
            self.letters = NUCLEOTIDES if "transition" in costs else ANY_RESIDUES
            table = [[self._step(self.kind(x, y)) for y in self.letters] for x in self.letters]
        numbers: dict[StepCost, int] = {}
        self.substitutions = [
            [numbers.setdefault(step, _native.FIRST_SUBSTITUTION + len(numbers)) for step in row]
            for row in table
        ]
        self.steps += numbers
        # Every pair needs them, and integers multiply much faster than fractions.
        factors, names = zip(*self.steps, strict=True)
        self._whole_steps = list(zip(as_integers(factors), names, strict=True))

        self.aliases = {}
        if nucleotides and (matrix is None or "U" not in self.letters):
            self.aliases = {"U": "T"}
        elif nucleotides and "T" not in self.letters:
            self.aliases = {"T": "U"}
        codes = {letter: code for code, letter in enumerate(self.letters)}
        codes |= {alias: codes[meant] for alias, meant in self.aliases.items() if meant in codes}
        self._codes = codes | {letter.lower(): code for letter, code in codes.items()}

    def kind(self, x: str, y: str) -> str:
        """The cost that applies to two letters where there is no matrix."""
        if x == y:
            return "match"
        if "mismatch" in self.costs:
            return "mismatch"
        return "transition" if x + y in TRANSITIONS else "transversion"

    def encode(self, sequence: str, name: str) -> list[int]:
        try:
            return [self._codes[letter] for letter in sequence]
        except KeyError as error:
            (letter,) = error.args
            owner = self.matrix.name if self.matrix else "this model"
            raise InputError(
                f"{name} has {letter!r} at position {sequence.index(letter) + 1} (not counting "
                f"gaps), but {owner} knows only {self.letters}; replace it or choose another matrix"
            ) from None

    def forms(self, parameters: Mapping[str, Form], dimension: int) -> list[list[int]]:
        """Each step's cost as an affine form, given those of the parameters."""
        one = (Fraction(1), *[Fraction(0)] * dimension)
        rows = as_integer_rows([one, *parameters.values()])
        row_of = dict(zip([None, *parameters], rows, strict=True))
        return as_integer_rows(
            [[factor * entry for entry in row_of[name]] for factor, name in self._whole_steps]
        )

    def whole_costs(self, setting: Setting) -> list[int]:
        """Each step's cost, all scaled by one factor."""
        value_of = dict(zip([None, *setting], as_integers([1, *setting.values()]), strict=True))
        return as_integers([factor * value_of[name] for factor, name in self._whole_steps])

    def _step(self, name: str) -> StepCost:
        name = name if name in self.costs else name.removeprefix("end_")
        cost, sign = self.costs[name], Fraction(-1 if name == "match" else 1)
        return StepCost(sign, name) if isinstance(cost, tuple) else StepCost(sign * cost)
