"""The costs that well-known tools use by default."""

from collections.abc import Mapping
from fractions import Fraction

from exactune._numbers import Number, Setting
from exactune.alignment._matrices import Matrix
from exactune.alignment._model import Costs

# needle's defaults, 10 and 0.5, charge the first space at the opening, and leave end gaps free.
_BLAST: Mapping[str, Number] = {"open": 11, "extend": 1, "end_open": 11, "end_extend": 1}
_NEEDLE: Mapping[str, Number] = {
    "open": Fraction(19, 2),
    "extend": Fraction(1, 2),
    "end_open": 0,
    "end_extend": 0,
}


def tool_defaults(matrix: Matrix, costs: Costs) -> dict[str, Setting]:
    """Of the tools whose inner gap costs agree with those that are fixed."""
    known = {"needle": _NEEDLE}
    if not matrix.is_for_nucleotides:
        known = {"BLAST": _BLAST, **known}
    tuned = [name for name, cost in costs.items() if isinstance(cost, tuple)]
    return {
        tool: {name: Fraction(defaults[name]) for name in tuned}
        for tool, defaults in known.items()
        if all(name in tuned or costs[name] == defaults[name] for name in ("open", "extend"))
    }
