"""The costs that well-known tools use by default with a matrix."""

from fractions import Fraction

from exactune._numbers import Setting
from exactune.alignment._blast import blast_costs
from exactune.alignment._matrices import Matrix
from exactune.alignment._model import Costs


def tool_defaults(matrix: Matrix, costs: Costs) -> dict[str, Setting]:
    """Return BLAST's and needle's default values for the costs that are tuned.

    A tool is left out if an inner gap cost is fixed at another value than its own.
    """
    # needle's defaults, 10 and 0.5, charge the first space at the opening, and leave end gaps free.
    known = {"needle": _one_piece(Fraction(19, 2), Fraction(1, 2), has_free_ends=True)}
    if blast := blast_costs(matrix):
        known = {"BLAST": _one_piece(*map(Fraction, blast.default), has_free_ends=False), **known}
    tuned = [name for name, cost in costs.items() if isinstance(cost, tuple)]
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
