"""The tables of a page on prices: totals, ties, who buys what, and what moving a price costs."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from exactune._numbers import Setting, rounded_text, setting_as_text
from exactune._report import Section
from exactune._results import Subject
from exactune.pricing._examples import Buyers, cents
from exactune.pricing._seller import Seller, Trade

_MOVES = [Fraction(percent, 100) for percent in (-20, -10, -5, -1, 1, 5, 10, 20)]
_MOST_PURCHASES = 40


@dataclass(frozen=True)
class Sales:
    """Builds the tables of a page from a seller, the buyers and the settings that are shown."""

    seller: Seller
    buyers: Buyers
    subject: Subject

    def sections(self) -> list[Section]:
        *_, (title, setting) = self.subject.compared.items()
        sections = [self._totals(), self._purchases(title, setting), self._moves(title, setting)]
        if self.seller.rivals:
            trades = {name: self._trade(each) for name, each in self.subject.compared.items()}
            sections.insert(2, sellers_section(trades))
        return sections

    def _trade(self, setting: Setting) -> Trade:
        return Trade(self.seller, self.buyers, setting, self.subject.weight_unit)

    def _total(self, setting: Setting, *, worst: bool = False) -> Fraction:
        return self._trade(setting).profit(worst=worst)

    def _totals(self) -> Section:
        rows = []
        for title, setting in reversed(list(self.subject.settings.items())):
            total, at_worst = self._total(setting), self._total(setting, worst=True)
            rows.append([title, cents(total), cents(at_worst), _change(at_worst, total)])
        count = rounded_text(self.buyers.total_weight * self.subject.weight_unit)
        kind = "buyers" if self.buyers.largest_example == 1 else "markets"
        return Section(
            "Total profit, and the risk from ties",
            f"Over all {count} {kind}. The best prices often leave some buyers indifferent. If "
            "they then choose what earns you least, prices a little lower are safer.",
            ["", "total profit", "if ties go against you", "change"],
            rows,
        )

    def _purchases(self, title: str, setting: Setting) -> Section:
        counts = {each: n for each, n in self._trade(setting).by_purchase().items() if n}
        commonest = sorted(counts, key=lambda purchase: -counts[purchase])[:_MOST_PURCHASES]
        rows = [
            [
                self.seller.describe(each),
                f"{float(counts[each]):,.10g}",
                f"{float(counts[each] / sum(counts.values())):.0%}",
                cents(each.payment),
            ]
            for each in sorted(commonest, key=lambda purchase: purchase.payment)
        ]
        note = f"At {setting_as_text(setting)} ({title})."
        note += f" These are the {len(rows)} commonest purchases." * (len(rows) < len(counts))
        return Section("Who buys what", note, ["", "buyers", "share", "each pays"], rows)

    def _moves(self, title: str, setting: Setting) -> Section:
        total, rows = self._total(setting), []
        for name, price in setting.items():
            if price:
                totals = (self._total(setting | {name: price * (1 + move)}) for move in _MOVES)
                rows.append([name, *(_change(each, total) for each in totals)])
        return Section(
            "If one price moves",
            f"The change in total profit as each of these prices ({title}) moves and the others "
            "stay. Prices of 0 are left out.",
            ["", *(f"{float(move):+.0%}" for move in _MOVES)],
            rows,
        )


def sellers_section(trades: Mapping[str, Trade]) -> Section:
    """Return how many buyers go to each seller, under each of these titled price lists."""
    columns = [
        {
            name: f"{float(count):,.10g} ({float(count / trade.size):.0%})"
            for name, count in trade.by_seller().items()
        }
        for trade in trades.values()
    ]
    return Section(
        "Who buys from whom",
        "Each buyer deals with one seller. The rivals' prices are taken to stay as they are.",
        ["buyers who go to", *trades],
        [[name, *(column[name] for column in columns)] for name in columns[0]],
    )


def _change(amount: Fraction, reference: Fraction) -> str:
    if amount == reference:
        return "none"
    return f"{float(amount / reference - 1):+.1%}" if reference > 0 else cents(amount - reference)
