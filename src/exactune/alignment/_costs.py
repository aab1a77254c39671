"""The cost model: what each substitution, gap opening and space in an alignment costs."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from exactune import _native
from exactune._errors import InputError, LimitError
from exactune._numbers import Number, Setting, as_integer_rows, as_integers, as_text, exact
from exactune.alignment._examples import ANY_RESIDUES, NUCLEOTIDES, TRANSITIONS
from exactune.alignment._matrices import Matrix
from exactune.geometry.internal import Form, Range, checked_range

MAX_LENGTH = 20_000

MODES = ["global", "local", "glocal"]

Costs: TypeAlias = Mapping[str, Fraction | Range]


class StepCost(NamedTuple):
    """The cost of one kind of step: `factor` times a tuned cost, or `factor` alone."""

    factor: Fraction
    parameter: str | None = None

    def at(self, setting: Setting) -> Fraction:
        return self.factor * (1 if self.parameter is None else setting[self.parameter])


class Model:
    """An aligner's costs, arranged as the kinds of step that the native code numbers.

    `steps` holds open, extend, end open and end extend, then the same four for a gap's second
    piece, then the kinds of substitution. `substitutions` gives the step for each two `letters`.
    `aliases` names the letters that are read as others, such as U as T.
    """

    def __init__(self, matrix: Matrix | None, costs: Costs, *, nucleotides: bool) -> None:
        self.matrix = matrix
        self.costs = costs
        self.nucleotides = nucleotides
        self.has_two_pieces = "open2" in costs
        self.has_end_costs = "end_open" in costs or "end_extend" in costs
        first = [self._step(name) for name in ("open", "extend", "end_open", "end_extend")]
        second = [self._step("open2"), self._step("extend2")] if self.has_two_pieces else first[:2]
        self.steps = [*first, *second, *(first[2:] if self.has_end_costs else second)]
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
        self._latest_costs: tuple[Setting, list[int]] | None = None

        self.aliases = {}
        if nucleotides and (matrix is None or "U" not in self.letters):
            self.aliases = {"U": "T"}
        elif nucleotides and "T" not in self.letters:
            self.aliases = {"T": "U"}
        codes = {letter: code for code, letter in enumerate(self.letters)}
        codes |= {alias: codes[meant] for alias, meant in self.aliases.items() if meant in codes}
        self._codes = codes | {letter.lower(): code for letter, code in codes.items()}

    def kind(self, x: str, y: str) -> str:
        """Return the name of the cost that two letters pay where there is no matrix."""
        if x == y:
            return "match"
        if "mismatch" in self.costs:
            return "mismatch"
        return "transition" if x + y in TRANSITIONS else "transversion"

    def gap_names(self, length: int, at_end: bool, setting: Setting) -> tuple[str, str]:
        """Return the names of the costs that a gap pays for its opening and for each space."""
        if at_end and self.has_end_costs:
            return self._own_name("end_open"), self._own_name("end_extend")
        first, second = (
            self.steps[opening].at(setting) + length * self.steps[opening + 1].at(setting)
            for opening in (0, 4)
        )
        return ("open2", "extend2") if second < first else ("open", "extend")

    def encode(self, sequence: str, name: str) -> list[int]:
        """Return each letter's number. `name` stands for the sequence if a letter is unknown."""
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
        """Return each step's cost as an affine form, given the tuned costs as such forms."""
        one = (Fraction(1), *[Fraction(0)] * dimension)
        rows = as_integer_rows([one, *parameters.values()])
        row_of = dict(zip([None, *parameters], rows, strict=True))
        return as_integer_rows(
            [[factor * entry for entry in row_of[name]] for factor, name in self._whole_steps]
        )

    def whole_costs(self, setting: Setting) -> list[int]:
        """Return each step's cost at a setting, all multiplied alike until they are whole."""
        # Thousands of short pairs ask in a row, and this would take longer than aligning them.
        if (latest := self._latest_costs) and latest[0] == setting:
            return latest[1]
        value_of = dict(zip([None, *setting], as_integers([1, *setting.values()]), strict=True))
        costs = as_integers([factor * value_of[name] for factor, name in self._whole_steps])
        self._latest_costs = dict(setting), costs
        return costs

    def _own_name(self, name: str) -> str:
        """Return the name of the cost that applies: an end cost defaults to the inner one."""
        return name if name in self.costs else name.removeprefix("end_")

    def _step(self, name: str) -> StepCost:
        name = self._own_name(name)
        cost, sign = self.costs[name], Fraction(-1 if name == "match" else 1)
        return StepCost(sign, name) if isinstance(cost, tuple) else StepCost(sign * cost)


Cost: TypeAlias = Number | tuple[Number, Number]

MAX_COST = 10**9
_ZERO = (0, (0, 0))


def checked_costs(
    inner_gaps: Mapping[str, Cost],
    second_piece: Mapping[str, Cost | None],
    end_gaps: Mapping[str, Cost | None],
    substitutions: Mapping[str, Cost | None],
    *,
    has_matrix: bool,
    mode: str,
) -> Costs:
    """Return the model's costs as exact numbers or ranges, with the defaults filled in.

    In the arguments, None stands for a cost that was not given.
    """
    second, ends, letters = _given(second_piece), _given(end_gaps), _given(substitutions)
    if len(second) == 1:
        raise InputError("a gap's second piece needs both open2 and extend2")
    if ends and mode == "local":
        raise InputError("a local alignment has no end gaps; leave out end_open and end_extend")
    if letters and has_matrix:
        raise InputError(f"{next(iter(letters))} takes the place of a matrix; set matrix to None")
    given = {**inner_gaps, **second, **ends, **({} if has_matrix else _with_defaults(letters))}
    costs = {name: _parse_cost(name, cost) for name, cost in given.items()}
    has_free_ends = bool(ends) and all(
        costs.get(f"end_{name}", costs[name]) in _ZERO for name in inner_gaps
    )
    if costs.get("match") in _ZERO and (mode == "local" or has_free_ends):
        raise InputError(
            "with free ends, aligning nothing is free too, so a match must earn something; "
            "pass match > 0"
        )
    return costs


def _given(costs: Mapping[str, Cost | None]) -> dict[str, Cost]:
    return {name: cost for name, cost in costs.items() if cost is not None}


def _with_defaults(letters: dict[str, Cost]) -> dict[str, Cost]:
    """Return the costs of two letters, completed for a model that has no matrix."""
    if "transition" not in letters and "transversion" not in letters:
        return {"match": 0, "mismatch": 1, **letters}
    if "mismatch" in letters:
        raise InputError("give mismatch, or transition and transversion, but not both kinds")
    return {"match": 0, "transition": 1, "transversion": 1, **letters}


def _parse_cost(name: str, cost: object) -> Fraction | Range:
    is_range = isinstance(cost, Iterable) and not isinstance(cost, str)
    low, high = checked_range(name, cost) if is_range else [exact(cost, name)] * 2
    if low < 0:
        raise InputError(
            f"{name} is {as_text(low)}, but costs are written without a minus sign here"
        )
    if high > MAX_COST:
        raise LimitError(f"{name} is {as_text(high)}, and the limit is {MAX_COST:,}; scale it down")
    return (low, high) if is_range else low


def cost_as_text(cost: Fraction | Range) -> str:
    return f"({', '.join(map(as_text, cost))})" if isinstance(cost, tuple) else as_text(cost)
