"""An answer about prices, in words and in money."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from exactune._numbers import setting_as_text
from exactune._report import aligned
from exactune.cli._summary import Summary
from exactune.pricing.internal import Trade, percentage


def money(amount: Fraction) -> str:
    """To the cent, and further if the decimal ends."""
    sign, (whole, rest) = "-" * (amount < 0), divmod(abs(amount), 1)
    for digits in range(2, 16):
        if (scaled := rest * 10**digits).denominator == 1:
            return f"{sign}{whole:,}.{scaled.numerator:0{digits}}"
    return f"about {money(round(amount, 2))}"


def comparison(totals: Mapping[str, Fraction], shares: Mapping[str, Fraction]) -> str:
    """Set the first of these total profits beside the others, with any shares that are served."""
    best, rows = next(iter(totals.values())), [["", "total profit", "gain over it"]]
    for title, total in totals.items():
        gain = money(best - total) + (f" ({float(best / total - 1):+.1%})" if total > 0 else "")
        rows.append([title, money(total), gain if len(rows) > 1 else ""])
    if shares:
        for row, served in zip(rows, ["served", *map(percentage, shares.values())], strict=True):
            row.append(served)
    return aligned(rows)


def who_buys_what(trade: Trade, purchases: Mapping[Any, Fraction]) -> str:
    rows = [
        [trade.seller.describe(each), f"{float(count):,.10g}", money(each.payment)]
        for each, count in purchases.items()
    ]
    return aligned([["who buys what", "buyers", "each pays"], *rows])


def under_worst_ties(at_worst: Fraction, safest: Summary | None, size: Fraction) -> str:
    """Say what the prices earn if ties go badly, and which are best then. `size` makes totals."""
    text = f"If every tie goes against the seller, these prices earn {money(at_worst)}."
    if safest is None or safest.bound is None:
        return text
    proof = "proved" if safest.status == "optimal" else f"none beat {money(safest.bound * size)}"
    return (
        f"{text}\nThe best prices are then {setting_as_text(safest.setting)}, "
        f"which earn {money(safest.score * size)} ({proof})."
    )
