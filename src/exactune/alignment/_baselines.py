"""The costs that well-known tools use by default with a matrix."""

from fractions import Fraction

from exactune._numbers import Setting
from exactune.alignment._blast import blast_costs
from exactune.alignment._matrices import Matrix
from exactune.alignment._model import Costs


def tool_defaults(matrix: Matrix, costs: Costs, mode: str) -> dict[str, Setting]:
    """Return BLAST's and needle's default values for the costs that are tuned.

    A baseline has the tool's own name only where the model then aligns as the tool does: locally
    for BLAST, and whole with free end gaps for needle. A tool is left out if an inner gap cost is
    fixed at another value than its own.
    """
    # needle's defaults, 10 and 0.5, charge the first space at the opening.
    needle = _one_piece(Fraction(19, 2), Fraction(1, 2), has_free_ends=True)
    tuned = [name for name, cost in costs.items() if isinstance(cost, tuple)]
    has_free_ends = all(end in tuned or costs.get(end) == 0 for end in ("end_open", "end_extend"))
    known = {"needle" if has_free_ends else "needle-like": needle}
    if blast := blast_costs(matrix):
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
