"""The cost model: what each substitution, gap opening and space in an alignment costs.

A *space* is one dash in a row, and a *gap* is a run of k of them, which costs `open + k * extend`.
A gap cost of two *pieces* is the lesser of that and `open2 + k * extend2`. The aligner minimises,
so a matrix's scores and the reward for a `match` enter with a minus sign.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from exactune import _native
from exactune._errors import InputError, LimitError
from exactune._numbers import Number, Setting, as_integer_rows, as_integers, as_text, exact
from exactune.alignment._examples import NUCLEOTIDES
from exactune.alignment._matrices import Matrix
from exactune.geometry.internal import Form, Range, checked_range

# One cost as users pass it: a number, which fixes it, or a range, in which it is tuned.
Cost: TypeAlias = Number | tuple[Number, Number]
# All costs of a model by name, in exact numbers.
Costs: TypeAlias = Mapping[str, Fraction | Range]

MODES = ["global", "local", "glocal"]
# The costs that take the place of a matrix.
LETTER_COSTS = ["match", "mismatch", "transition", "transversion"]
# In the order of the family's parameters.
COST_NAMES = ["open", "extend", "open2", "extend2", "end_open", "end_extend", *LETTER_COSTS]
TRANSITIONS = ("AG", "GA", "CT", "TC")
MAX_COST = 10**9
# The most residues in a sequence. Aligning a pair takes a byte for each entry of its table.
MAX_LENGTH = 20_000

_ANY_RESIDUES = "ABCDEFGHIJKLMNOPQRSTUVWXYZ*"
# The two ways to fix a cost at 0: as a number, and as a range.
_ZERO = (0, (0, 0))


class StepCost(NamedTuple):
    """The cost of one step in the dynamic program: `factor`, times the `parameter` if any."""

    factor: Fraction
    parameter: str | None = None

    def at(self, setting: Setting) -> Fraction:
        return self.factor * (1 if self.parameter is None else setting[self.parameter])


class CostModel:
    """An aligner's costs, as the numbered kinds of step that the dynamic program can take.

    Attributes:
        gap, end_gap: What opening and each space cost, for an inner gap and for one at an end.
        gap2: The same for the second piece of a two-piece gap cost. Without one, it equals `gap`.
        steps: All kinds of step, in the order that the native code expects: `gap`, `end_gap`,
            `gap2`, the second piece at an end, and then the distinct substitutions.
        substitutions: For each two of the `letters`, the number of their step.
        aliases: The letters that are read as others, such as U as T.
    """

    def __init__(
        self, matrix: Matrix | None, costs: Costs, mode: str, *, nucleotides: bool
    ) -> None:
        self.matrix, self.costs, self.mode, self.nucleotides = matrix, costs, mode, nucleotides
        self.has_two_pieces = "open2" in costs
        self.has_end_costs = "end_open" in costs or "end_extend" in costs
        self.gap = self._step("open"), self._step("extend")
        self.end_gap = self._step("end_open"), self._step("end_extend")
        self.gap2 = (self._step("open2"), self._step("extend2")) if "open2" in costs else self.gap
        end_gap2 = self.end_gap if self.has_end_costs else self.gap2
        self.steps = [*self.gap, *self.end_gap, *self.gap2, *end_gap2]
        if matrix is not None:
            self.letters = matrix.letters
            table = [[StepCost(-score) for score in row] for row in matrix.scores]
        else:
            self.letters = NUCLEOTIDES if "transition" in costs else _ANY_RESIDUES
            table = [[self._step(self.kind(x, y)) for y in self.letters] for x in self.letters]
        # Substitutions of equal cost share one step, numbered in the order of their first use.
        numbers: dict[StepCost, int] = {}
        self.substitutions = [
            [numbers.setdefault(step, _native.FIRST_SUBSTITUTION + len(numbers)) for step in row]
            for row in table
        ]
        self.steps += list(numbers)
        # Every pair multiplies these factors, and integers are much faster than fractions.
        factors, names = zip(*self.steps, strict=True)
        self._whole_steps = list(zip(as_integers(factors), names, strict=True))
        # The last setting that `whole_costs` was asked for, and its answer.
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
            opening.at(setting) + length * extension.at(setting)
            for opening, extension in (self.gap, self.gap2)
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
        """Return each step's cost as an affine form, given the tuned costs as such forms.

        A form is a constant and then a coefficient for each of `dimension` coordinates. All are
        multiplied alike until they are whole, which changes no alignment.
        """
        one = (Fraction(1), *[Fraction(0)] * dimension)
        rows = as_integer_rows([one, *parameters.values()])
        # A step without a parameter, whose name is None, is a multiple of the constant 1.
        row_of = dict(zip([None, *parameters], rows, strict=True))
        return as_integer_rows(
            [[factor * entry for entry in row_of[name]] for factor, name in self._whole_steps]
        )

    def whole_costs(self, setting: Setting) -> list[int]:
        """Return each step's cost at a setting, all multiplied alike until they are whole."""
        # Thousands of short pairs ask for one setting, and converting it is slower than aligning.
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
        """Return the step that pays the named cost, which may be tuned or fixed."""
        name = self._own_name(name)
        cost, sign = self.costs[name], Fraction(-1 if name == "match" else 1)
        return StepCost(sign, name) if isinstance(cost, tuple) else StepCost(sign * cost)


def checked_costs(given: Mapping[str, Cost | None], *, has_matrix: bool, mode: str) -> Costs:
    """Return the costs in exact numbers, with defaults for those that are None or missing."""
    named = {name: cost for name, cost in given.items() if cost is not None}
    has_end_costs = "end_open" in named or "end_extend" in named
    has_transitions = "transition" in named or "transversion" in named
    if ("open2" in named) != ("extend2" in named):
        raise InputError("a gap's second piece needs both open2 and extend2")
    if has_end_costs and mode == "local":
        raise InputError("a local alignment has no end gaps; leave out end_open and end_extend")
    if has_matrix and (surplus := [name for name in LETTER_COSTS if name in named]):
        raise InputError(f"{surplus[0]} takes the place of a matrix; set matrix to None")
    if has_transitions and "mismatch" in named:
        raise InputError("give mismatch, or transition and transversion, but not both kinds")

    # The inner gap costs have no default here, so `_parse_cost` refuses a None for them.
    chosen = {"open": None, "extend": None} | named
    if not has_matrix:
        unequal = {"transition": 1, "transversion": 1} if has_transitions else {"mismatch": 1}
        chosen = {"match": 0, **unequal, **chosen}
    costs = {name: _parse_cost(name, chosen[name]) for name in COST_NAMES if name in chosen}
    has_free_ends = has_end_costs and all(
        costs.get(f"end_{name}", costs[name]) in _ZERO for name in ("open", "extend")
    )
    if costs.get("match") in _ZERO and (mode == "local" or has_free_ends):
        raise InputError(
            "with free ends, aligning nothing is free too, so a match must earn something; "
            "pass match > 0"
        )
    return costs


def _parse_cost(name: str, cost: object) -> Fraction | Range:
    """Return a user's cost as an exact number or range, within the limits."""
    is_range = isinstance(cost, Iterable) and not isinstance(cost, str)
    low, high = checked_range(name, cost) if is_range else [exact(cost, name)] * 2
    if low < 0:
        raise InputError(
            f"{name} is {as_text(low)}, but costs are written without a minus sign here"
        )
    if high > MAX_COST:
        raise LimitError(f"{name} is {as_text(high)}, and the limit is {MAX_COST:,}; scale it down")
    return (low, high) if is_range else low
