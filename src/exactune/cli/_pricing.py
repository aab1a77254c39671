"""What `exactune tariff` and `exactune items` share: the searches, and the answer in money."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from exactune._errors import InputError, LimitError
from exactune._numbers import as_floats, setting_as_text
from exactune._verbs import evaluate
from exactune.cli._printing import print_note
from exactune.cli._summary import Summary, column_notes
from exactune.cli._tuning import Tuning
from exactune.geometry.internal import ranges_of
from exactune.pricing.internal import needs_a_limit
from exactune.report import aligned
from exactune.results import Family, definition_of

_CENT = Fraction(1, 100)
_DEFAULT_SECONDS = 60
_LEAST_SECONDS = 0.01


@dataclass(frozen=True)
class Shop:
    """`families` takes the rule for ties, and names what it returns as `choices` does."""

    families: Callable[[str], Mapping[str, Family]]
    examples: Any
    weights: Sequence[Fraction] | None
    ids: Sequence[str] | None = None
    has_markets: bool = False
    reading: Mapping[str, Any] | None = None

    @property
    def size(self) -> Fraction:
        return Fraction(len(self.examples) if self.weights is None else sum(self.weights))

    def total(self, score: Fraction) -> str:
        return money(score * self.size)

    def purchases(self, summary: Summary) -> dict[Any, Fraction]:
        """How many buyers make each purchase, the cheapest first."""
        family, setting = definition_of(summary.family), summary.setting
        weights: Iterable[Fraction | int] = self.weights or [1] * len(self.examples)
        if self.has_markets:
            baskets = [family.apply(market, setting) for market in self.examples]
        else:
            baskets = [[purchase] for purchase in family.apply(self.examples, setting)]
        counts: dict[Any, Fraction] = defaultdict(Fraction)
        for basket, weight in zip(baskets, weights, strict=True):
            for purchase in basket:
                counts[purchase] += weight
        return dict(sorted(counts.items(), key=lambda pair: (pair[0].payment, pair[0][0])))


def money(amount: Fraction) -> str:
    """To the cent, and further if the decimal ends."""
    sign, (whole, rest) = "-" * (amount < 0), divmod(abs(amount), 1)
    for digits in range(2, 16):
        if (scaled := rest * 10**digits).denominator == 1:
            return f"{sign}{whole:,}.{scaled.numerator:0{digits}}"
    return f"about {money(round(amount, 2))}"


def sell(
    tuning: Tuning, shop: Shop, notes: list[str], columns: tuple[list[str], list[str]], real: bool
) -> int:
    """Tune, print the answer, and return the exit code."""
    if real and tuning.step:
        raise InputError("--real searches all prices, so it takes no --step")
    families, step = shop.families("seller"), None if real or tuning.method != "auto" else _CENT
    tuning = replace(tuning, default_step=step, ids=shop.ids)

    def is_hopeless(family: Family) -> bool:
        own = tuning.narrowed_to(family, families.values())
        return needs_a_limit(family, own.request(family, shop.examples, shop.weights))

    if not tuning.at and tuning.time_limit is None and any(map(is_hopeless, families.values())):
        print_note(
            "there are probably too many prices for a proof, so this stops after "
            f"{_DEFAULT_SECONDS} s with the best found and a bound; --time-limit changes that"
        )
        tuning = replace(tuning, time_limit=_DEFAULT_SECONDS)

    summary = tuning.run(families, shop.examples, shop.weights, shop.reading)
    tuning = tuning.narrowed_to(summary.family, families.values())
    if tuning.time_limit is not None:
        left = tuning.time_limit - summary.seconds
        tuning = replace(tuning, time_limit=max(left, _LEAST_SECONDS))
    at_worst, safest, purchases = None, None, {}
    with tuning.delivery.extra("who buys what"):
        purchases = shop.purchases(summary)
    with tuning.delivery.extra("the profit under worst ties"):
        worst = shop.families("worst")[summary.choice]
        at_worst = evaluate(worst, shop.examples, summary.setting, weights=shop.weights)
    if at_worst is not None and not tuning.delivery.was_interrupted:
        with tuning.delivery.extra("the best prices under worst ties"):
            safest = _safest(replace(tuning, default_step=_CENT, method="auto"), shop, summary)

    facts = {
        "total_profit": float(summary.score * shop.size),
        "total_profit_under_worst_ties": None if at_worst is None else float(at_worst * shop.size),
        "purchases": [
            {**each._asdict(), "payment": float(each.payment), "buyers": float(count)}
            for each, count in purchases.items()
        ],
        "worst_ties": safest
        and {
            "params": as_floats(safest.setting),
            "total_profit": float(safest.score * shop.size),
            "status": safest.status,
        },
        "columns": columns[0],
        "unused_columns": columns[1],
    }
    sections = [
        summary.verdict(shop.total),
        _comparison(shop, summary),
        _who_buys_what(summary.family, purchases) if purchases else "",
        "" if at_worst is None else _under_worst_ties(shop, at_worst, safest),
    ]
    notes = notes + column_notes(*columns)
    return tuning.show(summary, notes, facts, answer="\n\n".join(filter(None, sections)))


def _safest(tuning: Tuning, shop: Shop, best: Summary) -> Summary | None:
    """The best prices if every tie goes against the seller."""
    if best.result is None or best.status == "interrupted":
        return None
    family = shop.families("worst")[best.choice]
    steps = tuning.steps(family)
    lows = (low for low, _ in ranges_of(best.result.space).values())
    # One step below the best prices is a good start, which matters when little time is left.
    undercut = {}
    for (name, price), low in zip(best.setting.items(), lows, strict=True):
        step = steps[name] if isinstance(steps, dict) else steps or _CENT
        undercut[name] = max((price // step - 1) * step, low)
    try:
        # Its baselines are not shown, and the verdict says if it was stopped.
        with warnings.catch_warnings(action="ignore"):
            return Summary.of(tuning.tune(family, shop.examples, shop.weights, undercut), steps)
    except LimitError:
        raise
    except InputError:  # The real prices' ranges may hold no whole cent.
        return None


def _comparison(shop: Shop, summary: Summary) -> str:
    rows = [["", "total profit", "gain over it"]]
    own_name = "these prices" if summary.bound is None else "best prices"
    rows.append([own_name, shop.total(summary.score), ""])
    for name, (params, score) in summary.baselines.items():
        gain = shop.total(summary.score - score)
        gain += f" ({float(summary.score / score - 1):+.1%})" if score > 0 else ""
        title = (
            "present prices" if name == "baseline" else f"{name} of {max(params.values()):,.15g}"
        )
        rows.append([title, shop.total(score), gain])
    return aligned(rows)


def _who_buys_what(family: Family, purchases: dict[Any, Fraction]) -> str:
    rows = [
        [definition_of(family).describe(each), f"{float(count):,.10g}", money(each.payment)]
        for each, count in purchases.items()
    ]
    return aligned([["who buys what", "buyers", "each pays"], *rows])


def _under_worst_ties(shop: Shop, at_worst: Fraction, safest: Summary | None) -> str:
    text = f"If every tie goes against the seller, these prices earn {shop.total(at_worst)}."
    if safest is None or safest.bound is None:
        return text
    proof = "proved" if safest.status == "optimal" else f"none beat {shop.total(safest.bound)}"
    return (
        f"{text}\nThe best prices are then {setting_as_text(safest.setting)}, "
        f"which earn {shop.total(safest.score)} ({proof})."
    )
