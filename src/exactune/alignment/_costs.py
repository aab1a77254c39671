"""The cost model: what each substitution, gap opening and space in an alignment costs.

A *space* is one dash in a row, and a *gap* is a run of k of them, which costs `open + k * extend`.
A gap cost of two *pieces* is the lesser of that and `open2 + k * extend2`. The aligner minimises,
so the scores of a matrix and of its terms, and the reward for a `match`, enter with a minus sign.
"""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from itertools import product
from typing import TypeAlias, cast

import numpy as np

from exactune import _native
from exactune._errors import InputError, LimitError
from exactune._numbers import Number, Setting, as_integer_rows, as_integers, as_text, exact
from exactune.alignment._examples import NUCLEOTIDES
from exactune.alignment._matrices import CUSTOM, Matrix
from exactune.geometry.internal import Form, Range, ReducedSpace, checked_range, value_at

# One cost as users pass it: a number, which fixes it, or a range, in which it is tuned.
Cost: TypeAlias = Number | tuple[Number, Number]
# All costs of a model by name, in exact numbers.
Costs: TypeAlias = Mapping[str, Fraction | Range]

# The costs that take the place of a matrix.
LETTER_COSTS = ["match", "mismatch", "transition", "transversion"]
# In the order of the family's parameters, which the terms follow.
COST_NAMES = ["open", "extend", "open2", "extend2", "end_open", "end_extend", *LETTER_COSTS]
# By cost, the name of the feature that counts how often an alignment pays it.
FEATURES = {"match": "matches", "mismatch": "mismatches", "transition": "transitions"}
FEATURES |= {"transversion": "transversions", "extend": "spaces", "open": "gaps"}
FEATURES |= {"extend2": "spaces2", "open2": "gaps2"}
FEATURES |= {"end_extend": "end_spaces", "end_open": "end_gaps"}
MAX_COST = 10**9
# The most residues in a sequence. Aligning a pair takes a byte for each entry of its table.
MAX_LENGTH = 20_000

_TRANSITIONS = ("AG", "GA", "CT", "TC")
_ANY_RESIDUES = "ABCDEFGHIJKLMNOPQRSTUVWXYZ*"
# The two ways to fix a cost at 0: as a number, and as a range.
_ZERO = (0, (0, 0))


class CostModel:
    """An aligner's costs, as the numbered kinds of step that the dynamic program can take.

    Attributes:
        parameters: The names of the tuned costs, and then those of the terms.
        terms: Each term's scores for the model's `letters`.
        steps: The cost of each kind of step, as a constant and a coefficient for each parameter.
            The order is the native code's: opening and each space, for an inner gap and for one at
            an end; the same for a gap's second piece; and then the distinct substitutions.
        substitutions: For each two of the `letters`, the number of their step.
        aliases: The letters that are read as others, such as U as T.
    """

    def __init__(
        self,
        matrix: Matrix | None,
        costs: Costs,
        terms: Mapping[str, Matrix],
        mode: str,
        *,
        nucleotides: bool,
    ) -> None:
        self.matrix, self.costs, self.mode, self.nucleotides = matrix, costs, mode, nucleotides
        self.has_two_pieces = "open2" in costs
        self.has_end_costs = "end_open" in costs or "end_extend" in costs
        self._tuned = [name for name, cost in costs.items() if isinstance(cost, tuple)]
        self.parameters = [*self._tuned, *terms]
        own_letters = NUCLEOTIDES if "transition" in costs else _ANY_RESIDUES
        self.letters = matrix.letters if matrix else own_letters
        self.terms = {name: each.on(self._spelled_for(each)) for name, each in terms.items()}

        gap, end_gap = ["open", "extend"], ["end_open", "end_extend"]
        gap2 = ["open2", "extend2"] if self.has_two_pieces else gap
        names = [*gap, *end_gap, *gap2, *(end_gap if self.has_end_costs else gap2)]
        self.steps = [(*self._form(name), *[Fraction(0)] * len(terms)) for name in names]
        # Substitutions of equal cost share one step, numbered in the order of their first use.
        numbers: dict[Form, int] = {}
        first, places = _native.FIRST_SUBSTITUTION, range(len(self.letters))
        self.substitutions = [
            [numbers.setdefault(self._substitution(i, j), first + len(numbers)) for j in places]
            for i in places
        ]
        self.steps += list(numbers)
        # Every pair multiplies these forms, and integers are much faster than fractions.
        self.whole_steps = as_integer_rows(self.steps)
        # The last setting that `whole_costs` was asked for, and its answer.
        self._latest_costs: tuple[Setting, list[int]] | None = None

        self.aliases = {}
        if nucleotides and (matrix is None or "U" not in self.letters):
            self.aliases = {"U": "T"}
        elif nucleotides and "T" not in self.letters:
            self.aliases = {"T": "U"}
        for (alias, meant), (name, term) in product(self.aliases.items(), terms.items()):
            has_both = alias in term.letters and meant in term.letters
            if has_both and term.on(self.letters.replace(meant, alias)) != self.terms[name]:
                raise InputError(
                    f"the term {name!r} scores T and U differently, but {alias} is read as {meant} "
                    "here; write it with just one of the two"
                )
        codes = {letter: code for code, letter in enumerate(self.letters)}
        codes |= {alias: codes[meant] for alias, meant in self.aliases.items() if meant in codes}
        self._codes = codes | {letter.lower(): code for letter, code in codes.items()}

    def kind(self, x: str, y: str) -> str:
        """Return the name of the cost that two letters pay where there is no matrix."""
        if x == y:
            return "match"
        if "mismatch" in self.costs:
            return "mismatch"
        return "transition" if x + y in _TRANSITIONS else "transversion"

    def step_costs(self, setting: Setting, count: int | None = None) -> list[Fraction]:
        """Return the cost of each of the `steps` at a setting, or of the first `count`."""
        point = [setting[name] for name in self.parameters]
        return [value_at(step, point) for step in self.steps[:count]]

    def matrix_at(self, setting: Setting) -> Matrix:
        """Return what each two letters score at a setting, with the terms added."""
        if self.matrix and not any(setting[name] for name in self.terms):
            return self.matrix
        costs = self.step_costs(setting)
        scores = tuple(tuple(-costs[step] for step in row) for row in self.substitutions)
        return Matrix(CUSTOM, False, self.letters, scores)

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

    def forms(self, space: ReducedSpace, moved: Callable[[Form], Form] = tuple) -> list[list[int]]:
        """Return each step's cost as an affine form in the space's coordinates, or `moved` ones.

        All are multiplied alike until they are whole, which changes no alignment.
        """
        one = (Fraction(1), *[Fraction(0)] * len(space.free))
        rows = as_integer_rows([one, *(moved(space.forms[name]) for name in self.parameters)])
        return as_integer_rows((self.whole_steps @ np.array(rows, dtype=object)).tolist())

    def whole_costs(self, setting: Setting) -> list[int]:
        """Return each step's cost at a setting, all multiplied alike until they are whole."""
        # Thousands of short pairs ask for one setting, and converting it is slower than aligning.
        if (latest := self._latest_costs) and latest[0] == setting:
            return latest[1]
        point = as_integers([1, *(setting[name] for name in self.parameters)])
        costs = as_integers((self.whole_steps @ np.array(point, dtype=object)).tolist())
        self._latest_costs = dict(setting), costs
        return costs

    def own_name(self, name: str) -> str:
        """Return the name of the cost that applies: an end cost defaults to the inner one."""
        return name if name in self.costs else name.removeprefix("end_")

    def _spelled_for(self, term: Matrix) -> str:
        """Return the model's letters as a term spells them. T and U stand for each other."""
        if not self.nucleotides or ("T" in term.letters) == ("U" in term.letters):
            return self.letters
        return self.letters.replace(*(("U", "T") if "T" in term.letters else ("T", "U")))

    def _form(self, name: str) -> Form:
        """Return what paying the named cost adds, as a form in the tuned costs."""
        name, sign = self.own_name(name), -1 if name == "match" else 1
        fixed = Fraction(0) if isinstance(cost := self.costs[name], tuple) else cost
        return sign * fixed, *(Fraction(sign * (name == each)) for each in self._tuned)

    def _substitution(self, i: int, j: int) -> Form:
        """Return the cost of aligning two letters, as a form in all parameters."""
        if self.matrix:
            # Each form is hashed, and a whole 0 hashes far quicker than a fraction.
            own = cast(Form, (-self.matrix.scores[i][j], *[0] * len(self._tuned)))
        else:
            own = self._form(self.kind(self.letters[i], self.letters[j]))
        return *own, *(-scores[i][j] for scores in self.terms.values())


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
