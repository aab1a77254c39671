"""What minimap2, bwa and WFA2 accept: each tool's costs, limits, presets and options.

All three take only whole numbers, and charge `open + k * extend` for a gap of length k. With a
second *piece*, a gap costs the lesser of that and `open2 + k * extend2`. In `Costs`, a tuple is the
range of a tuned cost, and a number is a fixed one. Where a tool cannot take some costs,
`InexpressibleError` gives the reason, in which "it" is the tool.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from exactune._numbers import Setting
from exactune._results import InexpressibleError
from exactune.alignment._costs import Cost, CostModel, Costs
from exactune.geometry.internal import Constraint

# Larger costs overflow minimap2's and bwa's bytes, and slow WFA2 down.
_MAX_WHOLE_COST = 127
# The factors that may make costs acceptable to a tool. Multiplying all costs changes no alignment.
# But a mapper's thresholds are scores too, and would no longer suit the costs under a larger
# factor.
_SCALES = (Fraction(1), Fraction(2), Fraction(1, 2))


class Rule(NamedTuple):
    """A tool's limit: the costs times their `factors` must add up to `least` or more."""

    text: str
    factors: Mapping[str, int]
    least: int


def _at_least(**least: int) -> list[Rule]:
    return [Rule(f"{name} >= {n}", {name: 1}, n) for name, n in least.items()]


# With a dearer mismatch, minimap2 silently aligns nothing, and bwa misses the two gaps that should
# replace it.
_MISMATCH_WITHIN_TWO_GAPS = Rule(
    "mismatch <= 2 * (open + extend)", {"open": 2, "extend": 2, "mismatch": -1}, 0
)
# Each piece of a gap's cost must be the cheaper one for some length. minimap2 requires this, and
# it keeps the search from trying one gap cost under several settings.
_TWO_PIECES = [
    Rule("extend > extend2", {"extend": 1, "extend2": -1}, 1),
    Rule(
        "open + extend < open2 + extend2", {"open2": 1, "extend2": 1, "open": -1, "extend": -1}, 1
    ),
]
# minimap2 takes a transition's cost of 0 to mean that of a mismatch.
_TRANSITIONS = [
    *_at_least(transition=1),
    Rule("transition <= 2 * (open + extend)", {"open": 2, "extend": 2, "transition": -1}, 0),
]
# The cost that a model charges in place of one that it lacks.
_STAND_INS = {"open2": "open", "extend2": "extend", "mismatch": "transversion"}
_STAND_INS |= {"transition": "mismatch", "transversion": "mismatch"}


@dataclass(frozen=True)
class ReadMapper:
    """One tool that aligns reads. `write` turns its costs into options or code."""

    name: str
    # The costs of `Aligner.for_tool`. The rules, and not the ranges, hold the tool's lower limits.
    costs: Mapping[str, Cost]
    rules: list[Rule]
    # The tool's own named settings, which serve as baselines.
    presets: Mapping[str, Setting]
    write: Callable[[Setting], str]
    # True if the tool always finds a cheapest global alignment. Otherwise it extends seeds in DNA.
    is_exact: bool = False
    # True if a transition (A with G, or C with T) may cost other than the other mismatches.
    prices_transitions: bool = False

    def require_model(self, model: CostModel) -> None:
        """Raise InexpressibleError unless the tool has this kind of model, at some costs."""
        if model.matrix or model.terms:
            raise InexpressibleError("it has costs for matches and mismatches, and no matrix")
        if "transition" in model.costs and not self.prices_transitions:
            raise InexpressibleError("it has one cost for all mismatches")
        if model.has_end_costs:
            raise InexpressibleError("it has no costs of its own for end gaps")
        if self.is_exact and model.mode != "global":
            raise InexpressibleError("its costs are only known to agree in global mode")
        if not self.is_exact and not model.nucleotides:
            raise InexpressibleError("it aligns nucleotides only")

    def constraints(self, costs: Costs) -> list[Constraint]:
        """Return the tool's limits on the tuned costs, given the fixed ones."""
        if "open2" in costs and "open2" not in self.costs:
            raise InexpressibleError("its gap costs have one piece")
        constraints: list[Constraint] = []
        further = _TWO_PIECES * ("open2" in costs) + _TRANSITIONS * ("transition" in costs)
        for rule in self.rules + further:
            # The fixed costs move to the right side, which leaves: sum of tuned terms >= least.
            tuned, least = dict[str, int](), Fraction(rule.least)
            for name, factor in rule.factors.items():
                own = name if name in costs else _STAND_INS[name]
                if isinstance(cost := costs[own], tuple):
                    tuned[own] = tuned.get(own, 0) + factor
                else:
                    least -= factor * cost
            if tuned:
                constraints.append((tuned, ">=", least))
            elif least > 0:
                raise InexpressibleError(f"it needs {rule.text}")
        return constraints

    def baselines(self, costs: Costs, mode: str) -> dict[str, Setting]:
        """Return the presets that agree with the fixed costs, scaled to the fixed match.

        A preset keeps its own name unless the model drops its second piece, or aligns locally.
        """
        fixed = {name: cost for name, cost in costs.items() if not isinstance(cost, tuple)}
        found: dict[str, Setting] = {}
        for title, preset in self.presets.items():
            scale = fixed["match"] / preset["match"] if preset["match"] and "match" in fixed else 1
            own = {
                name: preset[name if name in preset else _STAND_INS[name]] * scale for name in costs
            }
            setting = {name: own[name] for name in costs if name not in fixed}
            agrees = all(own[name] == cost for name, cost in fixed.items())
            # Without the second piece, two presets may be the same.
            if agrees and setting not in found.values():
                differs = mode == "local" or ("open2" in preset and "open2" not in costs)
                found[f"{title}-like" if differs else title] = setting
        return found

    def options(self, model: CostModel, setting: Setting) -> str:
        """Write the costs as they are, or else doubled or halved, if the tool then takes them."""
        costs, reason = _as_written({**model.costs, **setting}), "it needs whole costs"
        for scale in _SCALES:
            scaled = {name: scale * cost for name, cost in costs.items()}
            if all(cost.denominator == 1 for cost in scaled.values()):
                try:
                    if max(scaled.values()) > _MAX_WHOLE_COST:
                        raise InexpressibleError(f"it needs whole costs up to {_MAX_WHOLE_COST}")
                    # With every cost fixed, this raises at the first limit that they break.
                    self.constraints(scaled)
                    return self.write(scaled)
                except InexpressibleError as broken:
                    reason = str(broken)
        raise InexpressibleError(reason)


def _as_written(costs: Costs) -> Setting:
    """Drop a piece that is never the cheaper one, and a transition that costs like any mismatch."""
    fixed = {name: cost for name, cost in costs.items() if not isinstance(cost, tuple)}
    mismatch = fixed["mismatch" if "mismatch" in fixed else "transversion"]
    pieces = [(fixed[f"open{n}"], fixed[f"extend{n}"]) for n in ("", "2") if f"open{n}" in fixed]
    # A piece is (open, extend). A gap of 1 costs their sum, and in long gaps extend decides.
    short = min(pieces, key=lambda piece: (sum(piece), piece[1]))
    long = min(pieces, key=lambda piece: piece[::-1])
    kept = _named(fixed["match"], mismatch, *short, *(long if long != short else ()))
    has_transitions = fixed.get("transition", mismatch) != mismatch
    return kept | ({"transition": fixed["transition"]} if has_transitions else {})


def _named(*costs: Fraction | int) -> Setting:
    names = ["match", "mismatch", "open", "extend", "open2", "extend2"]
    return dict(zip(names, map(Fraction, costs), strict=False))


def _minimap2(costs: Setting) -> str:
    # Versions before 2.27 refuse -b, so it is written only where it is needed.
    letters = "-A{match} -B{mismatch}" + " -b{transition}" * ("transition" in costs)
    gaps = " -O{open},{open2} -E{extend},{extend2}"
    return (letters + gaps).format_map({"open2": costs["open"], "extend2": costs["extend"]} | costs)


def _wfa2(costs: Setting) -> str:
    metric, kind, gaps = "gap_affine", "affine", ["gap_opening", "gap_extension"]
    if "open2" in costs:
        metric, kind, gaps = "gap_affine_2p", "affine2p", [f"{x}{n}" for n in "12" for x in gaps]
    match, *others = costs.values()
    penalties = zip(["match", "mismatch", *gaps], [-match, *others], strict=True)
    return "\n".join(
        [
            "wavefront_aligner_attr_t attributes = wavefront_aligner_attr_default;",
            "attributes.heuristic.strategy = wf_heuristic_none;",
            f"attributes.distance_metric = {metric};",
            *(f"attributes.{kind}_penalties.{name} = {n};" for name, n in penalties),
        ]
    )


_TWO_PIECE_RANGES = {"extend": (0, 4), "open2": (0, 60), "extend2": (0, 3)}
_MINIMAP2 = ReadMapper(
    "minimap2",
    {"match": 2, "mismatch": (0, 10), "open": (0, 12), **_TWO_PIECE_RANGES},
    [
        # Newer versions want a mismatch to cost more than an N does, which is 1.
        *_at_least(match=1, mismatch=2, open=1, extend=1, extend2=1),
        _MISMATCH_WITHIN_TWO_GAPS,
        Rule(
            "open + extend + open2 + extend2 <= 127",
            dict.fromkeys(["open", "extend", "open2", "extend2"], -1),
            -127,
        ),
    ],
    {
        "map-ont": _named(2, 4, 4, 2, 24, 1),
        "map-hifi": _named(1, 4, 6, 2, 26, 1),
        # Its manual gives 32 for open2, but the program uses 24.
        "sr": _named(2, 8, 12, 2, 24, 1),
    },
    _minimap2,
    prices_transitions=True,
)
_BWA = ReadMapper(
    "bwa",
    {"match": 1, "mismatch": (0, 12), "open": (0, 20), "extend": (0, 6)},
    [*_at_least(match=1, mismatch=1, extend=1), _MISMATCH_WITHIN_TWO_GAPS],
    {"bwa mem": _named(1, 4, 6, 1), "pacbio": _named(1, 1, 1, 1), "intractg": _named(1, 9, 16, 1)},
    "-A{match} -B{mismatch} -O{open} -E{extend}".format_map,
)
_WFA2 = ReadMapper(
    "wfa2",
    {"match": 0, "mismatch": (0, 10), "open": (0, 10), **_TWO_PIECE_RANGES},
    # Some versions refuse an opening of 0 beside a second piece.
    _at_least(mismatch=1, open=1, extend=1, extend2=1),
    {"affine": _named(0, 4, 6, 2), "affine2p": _named(0, 4, 6, 2, 24, 1)},
    _wfa2,
    is_exact=True,
)
MAPPERS = {mapper.name: mapper for mapper in (_MINIMAP2, _BWA, _WFA2)}
