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


class WholeCosts(NamedTuple):
    """A mapper's costs. Where a gap's cost has one piece, `open2` and `extend2` repeat it."""

    match: int
    mismatch: int
    open: int
    extend: int
    open2: int
    extend2: int
    # None if a transition costs the same as any other mismatch.
    transition: int | None = None

    @property
    def has_two_pieces(self) -> bool:
        return (self.open, self.extend) != (self.open2, self.extend2)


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


@dataclass(frozen=True)
class ReadMapper:
    """One tool that aligns reads. `write` turns its costs into options or code."""

    name: str
    # The costs of `Aligner.for_tool`. The rules, and not the ranges, hold the tool's lower limits.
    costs: Mapping[str, Cost]
    rules: list[Rule]
    # The tool's own named settings, which serve as baselines.
    presets: Mapping[str, WholeCosts]
    write: Callable[[WholeCosts], str]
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
        has_two_pieces, has_transitions = "open2" in costs, "transition" in costs
        if has_two_pieces and "open2" not in self.costs:
            raise InexpressibleError("its gap costs have one piece")
        constraints: list[Constraint] = []
        rules = self.rules + (_TWO_PIECES if has_two_pieces else [])
        for rule in rules + (_TRANSITIONS if has_transitions else []):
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
            scale = fixed["match"] / preset.match if preset.match and "match" in fixed else 1
            whole = preset._asdict() | dict.fromkeys(
                ["transition", "transversion"], preset.mismatch
            )
            own = {name: Fraction(n) * scale for name, n in whole.items()}
            setting = {name: own[name] for name in costs if name not in fixed}
            agrees = all(own[name] == cost for name, cost in fixed.items())
            # Without the second piece, two presets may be the same.
            if agrees and setting not in found.values():
                differs = mode == "local" or (preset.has_two_pieces and "open2" not in costs)
                found[f"{title}-like" if differs else title] = setting
        return found

    def options(self, model: CostModel, setting: Setting) -> str:
        """Write the costs as they are, or else doubled or halved, if the tool then takes them."""
        values = _in_order({**model.costs, **setting})
        broken = "whole costs"
        for scale in _SCALES:
            if all((scale * cost).denominator == 1 for cost in values):
                whole = WholeCosts(*(int(scale * cost) for cost in values))
                if not (broken := self._broken_rule(whole)):
                    return self.write(whole)
        raise InexpressibleError(f"it needs {broken}")

    def _broken_rule(self, costs: WholeCosts) -> str:
        """Return the first limit that the costs break, in words, or "" if they break none."""
        if max(cost or 0 for cost in costs) > _MAX_WHOLE_COST:
            return f"whole costs up to {_MAX_WHOLE_COST}"
        if costs.has_two_pieces and "open2" not in self.costs:
            return "gap costs of one piece"
        for rule in self.rules + ([] if costs.transition is None else _TRANSITIONS):
            if sum(n * getattr(costs, name) for name, n in rule.factors.items()) < rule.least:
                return rule.text
        return ""


def _in_order(costs: Costs) -> list[Fraction]:
    """Return the costs as in `WholeCosts`. A piece that is never the cheaper one is dropped."""
    fixed = {name: cost for name, cost in costs.items() if not isinstance(cost, tuple)}
    pieces = [(fixed[f"open{n}"], fixed[f"extend{n}"]) for n in ("", "2") if f"open{n}" in fixed]
    # A piece is (open, extend). A gap of 1 costs their sum, and in long gaps extend decides.
    for_short_gaps = min(pieces, key=lambda piece: (sum(piece), piece[1]))
    for_long_gaps = min(pieces, key=lambda piece: piece[::-1])
    mismatch = fixed["mismatch" if "mismatch" in fixed else "transversion"]
    transition = [fixed["transition"]] if fixed.get("transition", mismatch) != mismatch else []
    return [fixed["match"], mismatch, *for_short_gaps, *for_long_gaps, *transition]


def _minimap2(c: WholeCosts) -> str:
    # Versions before 2.27 refuse -b, so it is written only where it is needed.
    letters = f"-A{c.match} -B{c.mismatch}" + (f" -b{c.transition}" if c.transition else "")
    return f"{letters} -O{c.open},{c.open2} -E{c.extend},{c.extend2}"


def _bwa(c: WholeCosts) -> str:
    return f"-A{c.match} -B{c.mismatch} -O{c.open} -E{c.extend}"


def _wfa2(c: WholeCosts) -> str:
    metric, kind, gaps = "gap_affine", "affine", {"gap_opening": c.open, "gap_extension": c.extend}
    if c.has_two_pieces:
        metric, kind = "gap_affine_2p", "affine2p"
        gaps = {"gap_opening1": c.open, "gap_extension1": c.extend}
        gaps |= {"gap_opening2": c.open2, "gap_extension2": c.extend2}
    penalties = {"match": -c.match, "mismatch": c.mismatch, **gaps}
    return "\n".join(
        [
            "wavefront_aligner_attr_t attributes = wavefront_aligner_attr_default;",
            "attributes.heuristic.strategy = wf_heuristic_none;",
            f"attributes.distance_metric = {metric};",
            *(f"attributes.{kind}_penalties.{name} = {n};" for name, n in penalties.items()),
        ]
    )


# A preset's numbers are match, mismatch, open, extend, open2 and extend2.
_MINIMAP2 = ReadMapper(
    "minimap2",
    {
        "match": 2,
        "mismatch": (0, 10),
        "open": (0, 12),
        "extend": (0, 4),
        "open2": (0, 60),
        "extend2": (0, 3),
    },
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
        "map-ont": WholeCosts(2, 4, 4, 2, 24, 1),
        "map-hifi": WholeCosts(1, 4, 6, 2, 26, 1),
        # Its manual gives 32 for open2, but the program uses 24.
        "sr": WholeCosts(2, 8, 12, 2, 24, 1),
    },
    _minimap2,
    prices_transitions=True,
)
_BWA = ReadMapper(
    "bwa",
    {"match": 1, "mismatch": (0, 12), "open": (0, 20), "extend": (0, 6)},
    [*_at_least(match=1, mismatch=1, extend=1), _MISMATCH_WITHIN_TWO_GAPS],
    {
        "bwa mem": WholeCosts(1, 4, 6, 1, 6, 1),
        "pacbio": WholeCosts(1, 1, 1, 1, 1, 1),
        "intractg": WholeCosts(1, 9, 16, 1, 16, 1),
    },
    _bwa,
)
_WFA2 = ReadMapper(
    "wfa2",
    {
        "match": 0,
        "mismatch": (0, 10),
        "open": (0, 10),
        "extend": (0, 4),
        "open2": (0, 60),
        "extend2": (0, 3),
    },
    # Some versions refuse an opening of 0 beside a second piece.
    _at_least(mismatch=1, open=1, extend=1, extend2=1),
    {"affine": WholeCosts(0, 4, 6, 2, 6, 2), "affine2p": WholeCosts(0, 4, 6, 2, 24, 1)},
    _wfa2,
    is_exact=True,
)
MAPPERS = {mapper.name: mapper for mapper in (_MINIMAP2, _BWA, _WFA2)}
