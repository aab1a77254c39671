"""What `exactune tariff` and `exactune items` share: the searches, and delivering the answer."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from exactune._errors import InputError, LimitError
from exactune._io import reading_of
from exactune._numbers import Setting, as_floats, as_text
from exactune._report import curve_image
from exactune._results import Baseline, Family, definition_of
from exactune._text import write_bytes
from exactune.cli._price_options import Terms
from exactune.cli._price_texts import comparison, money, under_worst_ties, who_buys_what
from exactune.cli._printing import print_note
from exactune.cli._summary import Summary
from exactune.cli._tuning import Tuning, parameters_of
from exactune.cli._values import one_or_by_name
from exactune.geometry.internal import by_name, ranges_of
from exactune.pricing import profit_by_share
from exactune.pricing.internal import (
    BEST,
    PRESENT,
    Trade,
    Valuations,
    drawn,
    needs_a_limit,
    percentage,
    price_workbook,
    sellers_section,
    share_section,
    trade_of,
)

_CENT = Fraction(1, 100)
_DEFAULT_SECONDS = 60
_LEAST_SECONDS = 0.01


@dataclass(frozen=True)
class Shop:
    """`families` takes the rule for ties, and names what it returns as `choices` does."""

    families: Callable[[str], Mapping[str, Family]]
    examples: Valuations
    # Today's prices, if they belong to another family than the tuned ones.
    present: tuple[Family, Setting] | None = None

    @property
    def weights(self) -> Sequence[Fraction] | None:
        return self.examples.reading.weights

    @cached_property
    def size(self) -> Fraction:
        return Fraction(len(self.examples) if self.weights is None else sum(self.weights))

    def total(self, score: Fraction) -> str:
        return money(score * self.size)


def sell(tuning: Tuning, terms: Terms, shop: Shop, rivals: Mapping[str, Setting]) -> int:
    """Tune, print the answer, write the files, and return the exit code."""
    families, reading = shop.families(terms.ties), shop.examples.reading
    notes = [*reading.notes, *reading_of(rivals).notes]
    tuning = _with_steps(tuning, terms, families.values())
    if tuning.at and terms.share_plot:
        raise InputError("--at does not tune, so it takes no --share-plot")
    if not tuning.at and tuning.time_limit is None and _is_hopeless(tuning, shop, families):
        print_note(
            "there are probably too many prices for a proof, so this stops after "
            f"{_DEFAULT_SECONDS} s with the best found and a bound; --time-limit changes that"
        )
        tuning = replace(tuning, time_limit=_DEFAULT_SECONDS)

    summary = tuning.run(families, shop.examples, shop.weights)
    tuning = tuning.narrowed_to(summary.family, families.values())
    answer = _Answer(tuning, terms, shop, summary)
    answer.add_comparison()
    with tuning.delivery.extra("who buys what"):
        answer.add_purchases()
    if terms.ties == "seller":
        answer.add_worst_ties()
    if terms.workbook:
        with tuning.delivery.output("there is no workbook"):
            lines = [*answer.sections[0].splitlines(), repr(summary.family), *notes]
            name_of = (reading.ids or ()).__getitem__
            write_bytes(terms.workbook, price_workbook(answer.trades, name_of, lines))
    if terms.share_plot and summary.result:
        with tuning.delivery.output("there is no plot"):
            if summary.status == "interrupted" or tuning.delivery.was_interrupted:
                raise KeyboardInterrupt
            answer.add_share_curve()

    text = "\n\n".join(answer.sections)
    return tuning.show(answer.summary, notes, {**answer.facts, **reading.facts}, answer=text)


def _with_steps(tuning: Tuning, terms: Terms, families: Iterable[Family]) -> Tuning:
    """Prices are whole cents by default, or with an ending the next power of ten apart."""
    if terms.real and (tuning.step or terms.ending):
        raise InputError("--real searches all prices, so it takes no --step or --ending")
    if terms.real and terms.ties == "worst" and not tuning.at:
        raise InputError("under --ties worst no real prices are best, so leave out --real")
    if tuning.at and terms.ending:
        raise InputError("--at scores one setting, so it takes no --ending")
    names = parameters_of(families)
    if (terms.real or tuning.method != "auto") and not terms.ending:
        return tuning
    given = one_or_by_name(terms.ending, "--ending", names)
    endings = given if isinstance(given, dict) else dict.fromkeys(names, given)
    by_name(names, endings, "--ending")
    powers = {
        name: Fraction(10 ** len(str(int(x))) if x >= 1 else 1) for name, x in endings.items()
    }
    tuning = replace(tuning, default_steps=dict.fromkeys(names, _CENT) | powers, offsets=endings)
    steps = one_or_by_name(tuning.step, "--step", names)
    for name, ending in endings.items():
        step = steps.get(name, powers[name]) if isinstance(steps, dict) else steps
        if not 0 <= ending < step:
            raise InputError(
                f"--ending must be at least 0 and below the step of {as_text(step)}, but is "
                f"{as_text(ending)}"
            )
    return tuning


def _is_hopeless(tuning: Tuning, shop: Shop, families: Mapping[str, Family]) -> bool:
    narrowed = ((tuning.narrowed_to(each, families.values()), each) for each in families.values())
    return any(
        needs_a_limit(family, own.request(family, shop.examples, shop.weights))
        for own, family in narrowed
    )


class _Answer:
    """Gathers what is printed about the prices: `sections` as text, and `facts` as JSON."""

    def __init__(self, tuning: Tuning, terms: Terms, shop: Shop, summary: Summary) -> None:
        self._tuning, self._terms, self._shop, self.summary = tuning, terms, shop, summary
        self._own = trade_of(summary.family, shop.examples, shop.weights, summary.setting)
        own_title = "these prices" if summary.bound is None else BEST
        self.trades: dict[str, Trade] = {own_title: self._own}
        self._totals = {own_title: summary.score * shop.size}
        for name, setting in summary.baseline_settings.items():
            self.trades[title := _title(name, setting)] = replace(self._own, setting=setting)
            self._totals[title] = summary.baselines[name].score * shop.size
        if shop.present:
            family, setting = shop.present
            self.trades[PRESENT] = trade_of(family, shop.examples, shop.weights, setting)
            self._totals[PRESENT] = self.trades[PRESENT].profit()
            present = Baseline(as_floats(setting), self._totals[PRESENT] / shop.size)
            self.summary = replace(summary, baselines={**summary.baselines, "baseline": present})

        lines = [summary.verdict(shop.total)]
        if terms.min_share and summary.result:
            lines.append(f"At least {percentage(terms.min_share)} of the buyers must buy from us.")
        if terms.ties == "worst":
            lines.append("Every tie is counted against the seller.")
        if summary.result and not self._own.share_served:
            hint = " For prices such as 4.99, write --ending .99." * bool(terms.ending)
            lines.append(f"Nobody buys from us at these prices.{hint}")
        if shop.present and tuning.validate:
            lines.append(
                "The advice below leaves out the present prices, which are another kind of plan. "
                f"They earn {money(self._totals[PRESENT] / shop.size)} on average."
            )
        self.sections = ["\n".join(lines)]
        total = float(self._totals[own_title])
        self.facts: dict[str, Any] = {
            "total_profit": total,
            "total_profit_under_worst_ties": total if terms.ties == "worst" else None,
            "purchases": [],
            "worst_ties": None,
        }

    def add_comparison(self) -> None:
        shown = self.trades if self._terms.min_share or self._terms.rivals else {}
        shares = {title: trade.share_served for title, trade in shown.items()}
        self.sections.append(comparison(self._totals, shares))

    def add_purchases(self) -> None:
        own, purchases = self._own, self._own.by_purchase()
        self.sections.append(who_buys_what(own, purchases))
        self.facts["purchases"] = [
            {**each._asdict(), "payment": float(each.payment), "buyers": float(count)}
            for each, count in purchases.items()
        ]
        self.facts["share_served"] = float(own.share_served)
        if self._terms.rivals:
            shown = {n: each for n, each in self.trades.items() if each is own or n == PRESENT}
            self.sections.append(sellers_section(shown).as_text())
            self.facts["sellers"] = {name: float(count) for name, count in own.by_seller().items()}

    def add_worst_ties(self) -> None:
        delivery, size, at_worst, safest = self._tuning.delivery, self._shop.size, None, None
        with delivery.extra("the profit under worst ties"):
            at_worst = self._own.profit(worst=True)
        if at_worst is None:
            return
        if not delivery.was_interrupted:
            with delivery.extra("the best prices under worst ties"):
                safest = _safest(self._tuning, self._shop, self.summary)
        if safest and safest.status == "interrupted":
            delivery.was_interrupted = True
        if safest and safest.score * size < at_worst and self._own.serves_enough_at_worst:
            # The second search was stopped short of these prices, or its step leaves them out.
            own = replace(safest, setting=self._own.setting, score=at_worst / size)
            safest = own if safest.bound is not None and safest.bound >= own.score else None
        self.sections.append(under_worst_ties(at_worst, safest, size))
        self.facts["total_profit_under_worst_ties"] = float(at_worst)
        self.facts["worst_ties"] = safest and {
            "params": definition_of(safest.family).as_params(safest.setting),
            "total_profit": float(safest.score * size),
            "status": safest.status,
        }

    def add_share_curve(self) -> None:
        result, path = self.summary.result, self._terms.share_plot
        assert result is not None
        assert path is not None
        curve = profit_by_share(result)
        self.sections.append(share_section(curve).as_text())
        self.facts["profit_by_share"] = [
            {
                "min_share": float(point.min_share),
                "share": float(point.share),
                "total_profit": float(point.score * curve.buyers),
                "params": point.params,
                "status": point.status,
            }
            for point in curve.points
        ]
        kind = {".svg": "svg", ".pdf": "pdf"}.get(path.suffix.lower(), "png")
        write_bytes(path, curve_image(drawn(curve), kind))


def _title(baseline: str, setting: Setting) -> str:
    """Name a baseline, with its one price if it has only one."""
    if baseline in ("baseline", "no bundles"):
        return PRESENT if baseline == "baseline" else baseline
    price = next(iter(setting.values())) if baseline == "one price" else max(setting.values())
    return f"{baseline} of {float(price):,.15g}"


def _safest(tuning: Tuning, shop: Shop, best: Summary) -> Summary | None:
    """Return the best prices if every tie goes against the seller, in the time that is left."""
    if best.result is None or best.status == "interrupted":
        return None
    family, cents = shop.families("worst")[best.choice], dict.fromkeys(best.setting, _CENT)
    tuning = replace(tuning, default_steps=tuning.default_steps or cents, method="auto")
    if tuning.time_limit is not None:
        tuning = replace(tuning, time_limit=max(tuning.time_limit - best.seconds, _LEAST_SECONDS))
    steps = tuning.steps(family)
    lows = (low for low, _ in ranges_of(best.result.space).values())
    # One step below the best prices is a good start, which matters when little time is left.
    undercut = {}
    for (name, price), low in zip(best.setting.items(), lows, strict=True):
        step = steps[name] if isinstance(steps, dict) else steps or _CENT
        undercut[name] = max((price // step - 1) * step + tuning.offsets.get(name, 0), low)
    try:
        # Its baselines are not shown, and the verdict says if it was stopped.
        with warnings.catch_warnings(action="ignore"):
            return Summary.of(tuning.tune(family, shop.examples, shop.weights, undercut), steps)
    except LimitError:
        raise
    except InputError:  # The ranges may hold no whole cent, or none that serves enough buyers.
        return None
