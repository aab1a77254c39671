"""What is said about prices, in the summary and on the page, and the purchases of new buyers.

`describe` fills in the `Summary` that the command prints, `page_sections` makes the tables of the
HTML report, and `apply_to_files` serves `exactune apply`. A summary has a `record` only if its
prices were tuned, and not just scored. `OPTIMUM` is the name of the answer among its settings, and
`YOURS` that of the user's present prices. The tables are about the advised prices.

A score is the profit per example, so a total is the score times `size`, the examples' total weight.
"""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import compress
from typing import Any, TypeAlias, cast

from exactune._errors import InputError, LimitError, abridged
from exactune._io import OutputTable, reading_of
from exactune._numbers import Setting, as_floats, as_text, rounded_text, setting_as_text
from exactune._report import Section
from exactune._results import (
    OPTIMUM,
    STABLE,
    YOURS,
    Applied,
    Family,
    NewData,
    PageSettings,
    Resampler,
    Result,
    Summary,
    Validation,
    definition_of,
    in_a_sentence,
)
from exactune._solve import Answer, Problem, Scored, score_baselines, solve, whole_weights
from exactune.pricing._amounts import as_printed, money, percentage
from exactune.pricing._objective import domain_of, objective_of
from exactune.pricing._sales import Sales
from exactune.pricing._seller import Seller
from exactune.pricing._shares import share_sections

# Today's prices with their own family, where the tuned family cannot express them.
Present: TypeAlias = tuple[Family, Setting] | None

# The search under worst ties gets this long, even if the time limit is used up.
_LEAST_SECONDS = 0.01
# Advised prices that lose more than this share of their profit under worst ties get a remark.
_FEW_TIES = Fraction(1, 100)
# The rows of the table of purchases, in the summary and on a page.
_PRINTED_PURCHASES, _PAGE_PURCHASES = 6, 40
# The relative changes of one price whose effect on the profit a page shows.
_MOVES = [Fraction(percent, 100) for percent in (-20, -10, -5, -1, 1, 5, 10, 20)]


def describe(summary: Summary, present: Present = None, *, as_json: bool = False) -> None:
    """Add the gain on new buyers, the total profits, who buys what, and the risk from ties.

    Advised prices are safe already, so the text then does without the second search for such.
    """
    sales = sales_by_name(summary, present)
    own, seller = sales[OPTIMUM], sales[OPTIMUM].seller
    size = own.buyers.total_weight * own.weight_unit
    if present:
        typed = as_printed(as_floats(present[1]))
        summary.baselines[YOURS] = Scored(typed, sales[YOURS].profit() / size)
    totals = {name: each.score * size for name, each in summary.scored().items()}
    total = totals[OPTIMUM]
    summary.columns["total profit"] = {name: money(each) for name, each in totals.items()}
    if not summary.advice:
        gains = {name: _gain(total, each) for name, each in totals.items() if name != OPTIMUM}
        summary.columns["gain over it"] = gains
    if seller.min_share or seller.rivals:
        summary.columns["served"] = {n: percentage(each.share_served) for n, each in sales.items()}
    is_worst = seller.ties == "worst"
    summary.facts |= {
        "total_profit": total,
        "total_profit_under_worst_ties": total if is_worst else None,
        "purchases": [],
        "worst_ties": None,
    }

    remarks = summary.remarks
    if seller.min_share and summary.record:
        remarks.append(f"At least {percentage(seller.min_share)} of the buyers must buy from us.")
    if is_worst:
        remarks.append("Every tie is counted against the seller.")
    if summary.record and not own.share_served:
        hint = " For prices such as 4.99, write --ending .99." if summary.request.offset else ""
        remarks.append(f"Nobody buys from us at these prices.{hint}")
    if present and summary.advice:
        remarks.append("The advice leaves out the present prices, which are another kind of plan.")
    if summary.record and summary.advice and summary.record.held_out:
        _add_held_out_gain(summary, summary.record.validation(), sales)
    with summary.attempt("who buys what"):
        _add_purchases(summary, sales)
    if not is_worst and (as_json or not summary.advice):
        with summary.attempt("the profit under worst ties"):
            _add_worst_ties(summary, own.under_worst_ties, size)


def _add_held_out_gain(summary: Summary, validation: Validation, sales: dict[str, Sales]) -> None:
    """Lead with what tuning gains on held-out buyers, over the present prices or else the best."""
    scores = {name: validation.scores(name) for name in validation.baselines}
    # Present prices are tuned on nobody, so all buyers are new to them.
    scores = {YOURS: sales[YOURS].profits()} if YOURS in sales else scores
    means = {name: validation.estimate(each).mean for name, each in scores.items()}
    rival = max(means, key=means.__getitem__, default=OPTIMUM)
    if means.get(rival, 0) > 0 and sales[rival].profit() > 0:
        gain = validation.difference(validation.scores(STABLE), scores[rival])
        share, error = (each / means[rival] for each in gain)
        fitted = float(sales[OPTIMUM].profit() / sales[rival].profit() - 1)
        summary.remarks.append(
            f"Against {in_a_sentence(rival)}, tuning earns {share:+.1%} +/- {error:.1%} on new "
            f"buyers, and {fitted:+.1%} on these."
        )
        summary.facts["held_out_gain"] = {"over": rival, "share": share, "error": error}


def sales_by_name(summary: Summary, present: Present = None) -> dict[str, Sales]:
    """Return the sales at each of a summary's settings, the answer first."""
    if record := summary.record:
        own = _sales_in(record.get_resampler().problem, summary.setting, record.weight_unit)
    else:
        own = _sales_to(summary.examples, summary.family, summary.setting)
    sales = {name: own.at(each.setting) for name, each in summary.scored().items()}
    return sales | ({YOURS: _sales_to(summary.examples, *present)} if present else {})


def before_and_after(
    summary: Summary, sales: Mapping[str, Sales], prices: Setting | None = None
) -> dict[str, Sales]:
    """Return, under their titles, the sales at these or the advised prices, and at the present."""
    _, advised = summary.setting_to_use()
    prices, title = prices or advised, "these prices"
    if summary.record and prices in (summary.setting, advised):
        title = "best prices" if prices == summary.setting else "advised prices"
    known = next((each for each in sales.values() if each.setting is prices), None)
    at_present = {"present prices": sales[YOURS]} if YOURS in sales else {}
    return {title: known or sales[OPTIMUM].at(prices)} | at_present


def _sales_in(problem: Problem, setting: Setting, weight_unit: Fraction) -> Sales:
    """Return the sales to a problem's buyers, where a weight of 1 stands for `weight_unit`."""
    objective = objective_of(problem)
    buyers = objective.examples.weighted(problem.weights)
    return Sales(objective.algorithm, buyers, setting, weight_unit)


def _sales_to(examples: object, family: Family, setting: Setting) -> Sales:
    """Return a family's sales to the buyers that a reader has returned."""
    seller, weights = cast(Seller, definition_of(family)), reading_of(examples).weights
    buyers = seller.buyers(examples)
    buyers = buyers.weighted(whole_weights(weights, len(buyers.weights)))
    unit = Fraction(1) if weights is None else Fraction(sum(weights), buyers.total_weight)
    return Sales(seller, buyers, setting, unit)


def _add_purchases(summary: Summary, sales: Mapping[str, Sales]) -> None:
    """Add who buys what. With rivals, the text has room only for who buys from whom."""
    shown = before_and_after(summary, sales)
    title, used = next(iter(shown.items()))
    summary.facts |= _facts(sales[OPTIMUM])
    if summary.advice:
        summary.facts["at_advice"] = _facts(used)
    best, advised = sales[OPTIMUM].unpaid(), used.unpaid()
    places = [f"{abridged(best)} at the best prices", f"{abridged(advised)} at the {title}"]
    unpaid = abridged(best) if best == advised else " or ".join(compress(places, [best, advised]))
    if unpaid and used.share_served:
        summary.remarks.append(f"Nobody pays {unpaid}, so other amounts may do as well.")
    safe = used.under_worst_ties.profit() if summary.advice else used.profit()
    if used.profit() - safe > _FEW_TIES * abs(safe):
        summary.remarks.append(
            f"Some buyers are indifferent at the {title}, which earn {money(safe)} in all if ties "
            "go against you. A finer step avoids that."
        )
    table = _purchases(used, _PRINTED_PURCHASES)
    if used.seller.rivals:
        table = _sellers(shown, is_brief=bool(summary.advice))
    elif summary.advice:
        table = table._replace(header=[f"at the {title}", *table.header[1:]])
    summary.sections.append(table.as_text())


def _facts(sales: Sales) -> dict[str, Any]:
    """Return the JSON's keys for one price list."""
    return {
        "total_profit": sales.profit(),
        "purchases": [each._asdict() | {"buyers": n} for each, n in sales.by_purchase.items()],
        "share_served": sales.share_served,
        "unpaid": sales.unpaid(),
    } | ({"sellers": sales.by_seller()} if sales.seller.rivals else {})


def _add_worst_ties(summary: Summary, sales: Sales, size: Fraction) -> None:
    """Say what the prices earn if every tie goes against the seller, and which are best then."""
    summary.facts["total_profit_under_worst_ties"] = total = sales.profit()
    subject = "the optimum earns" if summary.record else "these prices earn"
    text, best = f"If every tie goes against the seller, {subject} {money(total)}.", None
    if summary.record and not summary.was_interrupted:
        with summary.attempt("the best prices under worst ties"):
            best = _best_under_worst_ties(summary.record.get_resampler().problem, summary.setting)
    summary.was_interrupted |= bool(best and best.status == "interrupted")
    if best and best.score * size < total and sales.share_served >= sales.seller.min_share:
        # The second search was stopped short of these prices, or its step leaves them out.
        # If its bound allows these prices, they take its answer's place. Otherwise it is dropped.
        is_covered = best.bound * size >= total
        best = replace(best, setting=sales.setting, score=total / size) if is_covered else None
    if best:
        bound = money(Fraction(best.bound) * size)
        proof = "proved" if best.status == "optimal" else f"none beat {bound}"
        text += (
            f"\nThe best prices are then {setting_as_text(best.setting)}, which earn "
            f"{money(best.score * size)} ({proof})."
        )
        summary.facts["worst_ties"] = {
            "params": sales.seller.as_params(best.setting),
            "total_profit": best.score * size,
            "status": best.status,
        }
    summary.sections.append(text)


def _best_under_worst_ties(tuned: Problem, optimum: Setting) -> Answer | None:
    """Search again with every tie against the seller, in what is left of the time limit."""
    limit = tuned.runner.time_limit
    left = limit and max(float(limit) - tuned.runner.seconds_used, _LEAST_SECONDS)
    runner = tuned.runner.renewed(left)
    runner.bar = tuned.runner.bar
    problem = objective_of(tuned).under_worst_ties(replace(tuned, runner=runner), optimum)
    # One step below the optimum is a good start, which matters when little time is left.
    start = domain_of(problem).lowered(optimum)
    try:
        return solve(problem, score_baselines(replace(problem, baseline=start))[0])
    except LimitError:
        raise
    except InputError:  # The ranges may hold no whole cent, or none that serves enough buyers.
        return None


def page_sections(resampler: Resampler, settings: PageSettings) -> list[Section]:
    """Return a page's tables: totals, who buys what from whom, and what moving a price costs."""
    # The tables are for the last of the compared settings.
    *_, (title, setting) = settings.compared.items()
    own = _sales_in(resampler.problem, setting, settings.weight_unit)
    marks = dict.fromkeys(own.unpaid(), " (nobody pays it)")
    prices = ", ".join(f"{name}={as_text(x)}{marks.get(name, '')}" for name, x in setting.items())
    purchases = _purchases(own, _PAGE_PURCHASES, f"At {prices} ({title}).")
    sections = [_totals(own, settings.named), purchases]
    if own.seller.rivals:
        sections.append(_sellers({name: own.at(each) for name, each in settings.compared.items()}))
    return [*sections, _moves(own, title), *share_sections(resampler, settings.weight_unit)]


def _totals(sales: Sales, settings: Mapping[str, Setting]) -> Section:
    """Return the table of each setting's total profit, as it is and under worst ties."""
    rows = []
    for title, setting in reversed(list(settings.items())):
        total, at_worst = sales.at(setting).profit(), sales.under_worst_ties.at(setting).profit()
        rows.append([title, money(total), money(at_worst), _change(at_worst, total)])
    count = rounded_text(sales.buyers.total_weight * sales.weight_unit)
    kind = "buyers" if sales.buyers.largest_example == 1 else "markets"
    return Section(
        "Total profit, and the risk from ties",
        f"Over all {count} {kind}. The best prices often leave some buyers indifferent. If "
        "they then choose what earns you least, prices a little lower are safer.",
        ["", "total profit", "if ties go against you", "change"],
        rows,
    )


def _purchases(sales: Sales, most_rows: int, note: str = "") -> Section:
    """Return the commonest purchases, the cheapest first, and one row for all the others."""
    counts, size = {each: n for each, n in sales.by_purchase.items() if n}, sales.size
    ranked = sorted(counts, key=lambda purchase: -counts[purchase])
    rare = set(ranked[most_rows - 1 :] if len(ranked) > most_rows else ())
    rows = [
        (sales.seller.describe(each), count, money(each.payment))
        for each, count in counts.items()
        if each not in rare
    ]
    if rare:
        rows.append((f"{len(rare)} rarer purchases", size - sum(n for _, n, _ in rows), ""))
    cells = [[name, _count(n), f"{float(n / size):.0%}", paid] for name, n, paid in rows]
    return Section("Who buys what", note, ["who buys what", "buyers", "share", "each pays"], cells)


def _sellers(sales: Mapping[str, Sales], *, is_brief: bool = False) -> Section:
    """Return how many buyers go to each seller, or if brief to those who have any."""
    counts = [(each.by_seller(), each.size) for each in sales.values()]
    rows = [
        [name, *(f"{_count(own[name])} ({float(own[name] / size):.0%})" for own, size in counts)]
        for name in counts[0][0]
        if not is_brief or any(own[name] for own, _ in counts)
    ]
    return Section(
        "Who buys from whom",
        "Each buyer deals with one seller. The rivals' prices are taken to stay as they are.",
        ["buyers who go to", *sales],
        rows,
    )


def _moves(sales: Sales, title: str) -> Section:
    """Return the table of how the profit changes as each price moves by itself."""
    total, setting, rows = sales.profit(), sales.setting, []
    for name, price in setting.items():
        if price:
            moved = (sales.at(setting | {name: price * (1 + move)}) for move in _MOVES)
            rows.append([name, *(_change(each.profit(), total) for each in moved)])
    return Section(
        "If one price moves",
        f"The change in total profit as each of these prices ({title}) moves and the others "
        "stay. Prices of 0 are left out.",
        ["", *(f"{float(move):+.0%}" for move in _MOVES)],
        rows,
    )


def _count(buyers: Fraction) -> str:
    return f"{float(buyers):,.10g}"


def _gain(amount: Fraction, reference: Fraction) -> str:
    share = f" ({float(amount / reference - 1):+.1%})" if reference > 0 else ""
    return money(amount - reference) + share


def _change(amount: Fraction, reference: Fraction) -> str:
    if amount == reference:
        return "none"
    return f"{float(amount / reference - 1):+.1%}" if reference > 0 else money(amount - reference)


def apply_to_files(
    result: Result,
    setting: Setting,
    new: NewData,
    *,
    values: str | None = None,
    form: str | None = None,
    columns: list[str] | None = None,
    buyer: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    item: str | None = None,
    value: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    as_given: bool = False,
) -> Applied:
    """Return each new buyer's purchase. `group` names the column of the markets."""
    seller: Any = definition_of(result.family)
    given: dict[str, Any] = {"values": values, "form": form, "columns": columns, "buyer": buyer}
    given |= {"quantity": quantity, "price": price, "item": item, "value": value}
    given |= {"sheet": sheet, "decimal": decimal, "as_given": as_given}
    market = False if group == "" else group
    buyers = seller.read_new(new.only_file(), new.tuned, market=market, **given)
    purchases = seller.apply(buyers, setting)
    rows = [
        (name, *(" + ".join(part) if isinstance(part, tuple) else part for part in each))
        for name, each in zip(buyers.buyers, purchases, strict=True)
    ]
    return Applied(OutputTable(["buyer", *purchases[0]._fields], rows), buyers.reading.notes)
